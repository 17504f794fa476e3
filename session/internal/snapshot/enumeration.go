package snapshot

import (
	"reflect"
	"slices"
)

// An enumeration translates between a Go type's constants and the numbers that they have in a file.
type enumeration struct {
	constants []uint64 // by their numbers in a file
	isSet     bool     // each constant is a bit, and its number is that of a bit in the file
}

type unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// enumerate numbers constants from 0, in the order given. New ones go at the end.
func enumerate[T unsigned](c *Codec, constants ...T) {
	c.enumerations[reflect.TypeFor[T]()] = enumeration{constants: widen(constants)}
}

// enumerateBits is enumerate for constants that are combined as bits.
func enumerateBits[T unsigned](c *Codec, constants ...T) {
	c.enumerations[reflect.TypeFor[T]()] = enumeration{constants: widen(constants), isSet: true}
}

func widen[T unsigned](constants []T) []uint64 {
	wide := make([]uint64, len(constants))
	for i, constant := range constants {
		wide[i] = uint64(constant)
	}
	return wide
}

// toFile reports false if value is not among the constants.
func (e enumeration) toFile(value uint64) (number uint64, ok bool) {
	if !e.isSet {
		i := slices.Index(e.constants, value)
		return uint64(i), i >= 0
	}
	for i, bit := range e.constants {
		if value&bit != 0 {
			number |= 1 << i
			value &^= bit
		}
	}
	return number, value == 0
}

// fromFile reports false if number stands for no constant.
func (e enumeration) fromFile(number uint64) (value uint64, ok bool) {
	if !e.isSet {
		if number >= uint64(len(e.constants)) {
			return 0, false
		}
		return e.constants[number], true
	}
	for i, bit := range e.constants {
		if number&(1<<i) != 0 {
			value |= bit
		}
	}
	return value, number>>len(e.constants) == 0
}
