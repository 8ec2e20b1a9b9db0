// Command bye prints its name.
package main

import "fmt"

func main() { fmt.Println("bye") }
