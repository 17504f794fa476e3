package lower

// Data is the first contents of a variable.
type Data struct {
	Size, Align uint64
	Bytes       []byte // the first bytes; the rest, up to Size, are zero
	Relocs      []Reloc
	// Fail is set if the initialiser could not be lowered, which is an error when the variable is used.
	Fail *Failure
}

// A Reloc says that the eight bytes at Offset are the address of Symbol plus Addend.
type Reloc struct {
	Offset uint64
	Symbol *Symbol
	Addend uint64
}
