#!/bin/sh
sed 's/icmp slt/icmp sle/'
