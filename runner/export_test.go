package runner

var LogLimit = &logLimit
