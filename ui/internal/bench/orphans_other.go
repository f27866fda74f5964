//go:build !linux

package main

import "errors"

func adoptOrphans() error { return errors.New("the benchmark needs Linux") }
