hello: hello.c
