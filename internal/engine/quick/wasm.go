package quick

import (
	"encoding/binary"
	"slices"
)

// This file knows the binary format of WebAssembly, and nothing of LLVM.

// valType is a type of WebAssembly.
type valType = byte

const (
	i32 valType = 0x7f - iota
	i64
	f32
	f64
)

// opcode is an instruction of WebAssembly. Arithmetic is named by its 32-bit form; see sized.
type opcode = byte

const (
	opUnreachable  opcode = 0x00
	opBlock        opcode = 0x02
	opLoop         opcode = 0x03
	opIf           opcode = 0x04
	opElse         opcode = 0x05
	opEnd          opcode = 0x0b
	opBr           opcode = 0x0c
	opBrIf         opcode = 0x0d
	opBrTable      opcode = 0x0e
	opReturn       opcode = 0x0f
	opCall         opcode = 0x10
	opCallIndirect opcode = 0x11
	opDrop         opcode = 0x1a
	opSelect       opcode = 0x1b
	opLocalGet     opcode = 0x20
	opLocalSet     opcode = 0x21
	opLocalTee     opcode = 0x22
	opGlobalGet    opcode = 0x23
	opGlobalSet    opcode = 0x24
	opI32Const     opcode = 0x41
	opI64Const     opcode = 0x42
	opF32Const     opcode = 0x43
	opF64Const     opcode = 0x44
	opWrap         opcode = 0xa7
	opExtendS      opcode = 0xac
	opExtendU      opcode = 0xad
	opF32FromInt   opcode = 0xb2 // then from an unsigned i32, a signed i64 and an unsigned i64
	opDemote       opcode = 0xb6
	opF64FromInt   opcode = 0xb7 // likewise
	opPromote      opcode = 0xbb
	opBitsOfF32    opcode = 0xbc
	opBitsOfF64    opcode = 0xbd
	opF32OfBits    opcode = 0xbe
	opF64OfBits    opcode = 0xbf
	opExtend8S     opcode = 0xc0
	opExtend16S    opcode = 0xc1
	opMisc         opcode = 0xfc // a prefix of the next three
	miscI64FromF32 opcode = 0x04 // saturating; then unsigned, and the same two from f64
	miscCopy       opcode = 0x0a
	miscFill       opcode = 0x0b

	noResult = 0x40 // the type of a block
)

const (
	opEqz opcode = 0x45 + iota
	opEq
	opNe
	opLtS
	opLtU
	opGtS
	opGtU
	opLeS
	opLeU
	opGeS
	opGeU
)

const (
	opFEq opcode = 0x5b + iota
	opFNe
	opFLt
	opFGt
	opFLe
	opFGe
)

const (
	opClz opcode = 0x67 + iota
	opCtz
	opPopcnt
	opAdd
	opSub
	opMul
	opDivS
	opDivU
	opRemS
	opRemU
	opAnd
	opOr
	opXor
	opShl
	opShrS
	opShrU
	opRotl
	opRotr
)

const (
	opFAbs opcode = 0x8b + iota
	opFNeg
	opCeil
	opFloor
	opTrunc
	opNearest
	opSqrt
	opFAdd
	opFSub
	opFMul
	opFDiv
	_
	_
	opCopysign
)

// sized returns the form of an arithmetic or comparing instruction for operands of type t.
func sized(op opcode, t valType) opcode {
	switch {
	case t == i32 || t == f32:
		return op
	case op <= opGeU:
		return op + 0x0b
	case op <= opFGe:
		return op + 0x06
	case op <= opRotr:
		return op + 0x12
	}
	return op + 0x0e
}

// accessOps returns the load and the store that move n bytes of a value of type t. The load extends with zeros.
func accessOps(t valType, n uint64) (load, store opcode) {
	switch {
	case t == i32 && n < 4:
		return 0x2d + 2*byte(n/2), 0x3a + byte(n/2)
	case t == i64 && n < 8:
		return 0x31 + 2*byte(n/2), 0x3c + byte(n/2)
	}
	return 0x28 + i32 - t, 0x36 + i32 - t
}

// encoder builds a piece of a module.
type encoder []byte

func (e *encoder) op(ops ...opcode) { *e = append(*e, ops...) }

func (e *encoder) uint(n int) { *e = binary.AppendUvarint(*e, uint64(n)) }

// with appends an instruction that has one index.
func (e *encoder) with(op opcode, n int) {
	e.op(op)
	e.uint(n)
}

func (e *encoder) int(n int64) {
	for ; n < -64 || n > 63; n >>= 7 {
		e.op(byte(n) | 0x80)
	}
	e.op(byte(n) & 0x7f)
}

// constant pushes the value of type t that has the given bits.
func (e *encoder) constant(t valType, bits uint64) {
	switch t {
	case i32:
		e.op(opI32Const)
		e.int(int64(int32(bits)))
	case i64:
		e.op(opI64Const)
		e.int(int64(bits))
	case f32:
		*e = le.AppendUint32(append(*e, opF32Const), uint32(bits))
	default:
		*e = le.AppendUint64(append(*e, opF64Const), bits)
	}
}

// hole leaves room for a number that is not known yet, and returns its place.
func (e *encoder) hole() int {
	e.op(0x80, 0x80, 0x80, 0x80, 0)
	return len(*e) - 5
}

// patch fills a hole with an offset, or with a constant below 1<<31.
func (e encoder) patch(hole int, n uint64) {
	for i := range 5 {
		e[hole+i] |= byte(n>>(7*i)) & 0x7f
	}
}

// bytes appends a length and the bytes.
func (e *encoder) bytes(b []byte) {
	e.uint(len(b))
	e.op(b...)
}

// vector is a list of encoded items.
type vector struct {
	count int
	items encoder
}

// add counts one more item, which the caller then appends to the result.
func (v *vector) add() *encoder {
	v.count++
	return &v.items
}

func (e *encoder) section(id byte, v *vector) {
	var count encoder
	count.uint(v.count)
	e.with(id, len(count)+len(v.items))
	*e = append(append(*e, count...), v.items...)
}

func (e *encoder) customSection(name string, contents []byte) {
	var header encoder
	header.bytes([]byte(name))
	e.op(0)
	e.bytes(slices.Concat(header, contents))
}

// funcType is the type of a function, with a byte for each valType.
type funcType struct{ params, results string }

// The imported functions and the globals of every module.
const (
	hostFunc = iota // (operation, stack pointer i32): runs one of machine.hostOps
	tickFunc        // (stack pointer i32) i64: checks the limits and gives more fuel
	imports
)

const (
	fuelGlobal = iota
	areaGlobal // the address of the variadic arguments of the call being made
)

const fuelName = "fuel"

// module collects a module. Functions are numbered from the first import.
type module struct {
	types     vector
	typeIndex map[funcType]int
	funcs     vector
	bodies    []body
	table     []int // the functions whose addresses are taken
	exports   vector
}

// body is the code of one function.
type body struct {
	locals []valType
	code   encoder
	sites  []site // with offsets in code, until encode makes them offsets in the code section
}

func (m *module) typeOf(t funcType) int {
	i, ok := m.typeIndex[t]
	if !ok {
		i = m.types.count
		m.typeIndex[t] = i
		e := m.types.add()
		e.op(0x60)
		e.bytes([]byte(t.params))
		e.bytes([]byte(t.results))
	}
	return i
}

// declare adds a function whose body will follow.
func (m *module) declare(t funcType) int {
	m.funcs.add().uint(m.typeOf(t))
	m.bodies = append(m.bodies, body{})
	return imports + len(m.bodies) - 1
}

func (m *module) export(name string, function int) {
	e := m.exports.add()
	e.bytes([]byte(name))
	e.with(0, function)
}

// encode returns the module, and its sites in order.
func (m *module) encode(pages, maxPages int) ([]byte, []site) {
	var imported, tables, memories, globals, elements vector
	for i, t := range []funcType{hostFunc: {string([]valType{i32, i32}), ""}, tickFunc: {string(i32), string(i64)}} {
		e := imported.add()
		e.bytes([]byte(hostModule))
		e.bytes([]byte(importNames[i]))
		e.with(0, m.typeOf(t))
	}
	tables.add().op(0x70)
	tables.items.with(0, len(m.table))
	memories.add().with(1, pages)
	memories.items.uint(maxPages)
	globals.add().op(i64, 1, opI64Const, 0, opEnd)
	globals.add().op(i32, 1, opI32Const, 0, opEnd)
	m.exports.add().bytes([]byte(fuelName))
	m.exports.items.with(3, fuelGlobal)
	elements.add().op(0, opI32Const, 0, opEnd)
	elements.items.uint(len(m.table))
	for _, function := range m.table {
		elements.items.uint(function)
	}
	code, sites := m.codeSection()
	out := encoder("\x00asm\x01\x00\x00\x00")
	for id, v := range []*vector{1: &m.types, &imported, &m.funcs, &tables, &memories, &globals, &m.exports, 9: &elements, code} {
		if v != nil {
			out.section(byte(id), v)
		}
	}
	out.debugSections()
	return out, sites
}

func (m *module) codeSection() (*vector, []site) {
	code := &vector{count: len(m.bodies)}
	start := len(binary.AppendUvarint(nil, uint64(code.count)))
	var sites []site
	for _, b := range m.bodies {
		var header encoder
		header.uint(len(b.locals))
		for _, t := range b.locals {
			header.op(1, t)
		}
		code.items.uint(len(header) + len(b.code))
		code.items.op(header...)
		sites = append(sites, site{offset: start + len(code.items)})
		for _, s := range b.sites {
			s.offset += start + len(code.items)
			sites = append(sites, s)
		}
		code.items.op(b.code...)
	}
	return code, sites
}
