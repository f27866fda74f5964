dist/courier:
	go build -o dist/courier .

cover:
	go test -coverprofile tmp/cover.out ./...
