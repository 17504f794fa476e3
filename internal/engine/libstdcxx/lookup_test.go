package libstdcxx

import "testing"

func TestLookup(t *testing.T) {
	const text = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
	for symbol, want := range map[string]string{
		"_Z" + text + "6appendEPKcm": "string::append(char*, size_t)",
		"_Z" + text + "D2Ev":         "string::~string()" + forBase,
		"_ZNSolsEy":                  "ostream::operator<<(unsigned long long)",
		"_ZTv0_n24_NSoD0Ev":          "virtual thunk to ostream::~ostream()" + deleting,
		// A wide string, a string of the old ABI, and functions of the program's own.
		"_ZNSt7__cxx1112basic_stringIwSt11char_traitsIwESaIwEE5clearEv": "",
		"_ZNSs5clearEv":      "",
		"_ZN6string5clearEv": "",
		"_Z9terminatev":      "",
		"_Z":                 "",
	} {
		got := ""
		if f := Lookup(symbol); f != nil {
			got = f.key
		}
		if got != want {
			t.Errorf("%s is %q, want %q", symbol, got, want)
		}
	}
}
