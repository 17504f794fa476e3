#!/bin/sh
sed 's/br i1 [^,]*/br i1 true/'
