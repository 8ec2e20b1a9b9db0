// Package worker connects the runner (the journey process that a user starts) to
// its boxes. A worker is a second journey process, on this machine or on a guest,
// that serves one box at a time over its standard input and output.
//
// The worker process calls [Serve]. The runner starts it with [Connect], and gets
// a [Client]. Each remote call is an [Op], which defines both ends in one value:
// pass it to Serve, and call it with [Op.Call]. When its input closes, for any
// reason, the worker ends its processes and removes its boxes.
//
// # Protocol
//
// The worker first prints a greeting line with its protocol's version. All that
// follows is frames: a type byte, a big-endian length of four bytes, and that much
// data. Requests and responses are CBOR. The runner sends one call at a time.
// Either side may then send data frames, the runner may cancel, and the worker
// ends the call with a reply or a failure.
package worker
