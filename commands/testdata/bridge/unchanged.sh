#!/bin/sh
echo "looked at it" >&2
cat
