#!/bin/sh
echo "the canary sings $1"
