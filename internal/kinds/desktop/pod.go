package desktop

import (
	"encoding/binary"
	"maps"
	"slices"
)

// pod is a value in PipeWire's wire format: the size of its body, its type, and the body, padded to 8 bytes.
type pod []byte

const podHeaderSize = 8

func newPod(kind uint32, body []byte) pod {
	return slices.Concat(words(uint32(len(body)), kind), body, make([]byte, padded(len(body))-len(body)))
}

func podTrue() pod                { return newPod(2, words(1)) }
func podID(id uint32) pod         { return newPod(3, words(id)) }
func podInt(n uint32) pod         { return newPod(4, words(n)) }
func podLong(n uint64) pod        { return newPod(5, binary.NativeEndian.AppendUint64(nil, n)) }
func podString(text string) pod   { return newPod(8, []byte(text+"\x00")) }
func podStruct(fields ...pod) pod { return newPod(14, slices.Concat(fields...)) }

func podObject(kind, id uint32, properties map[uint32]pod) pod {
	body := words(kind, id)
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		body = slices.Concat(body, words(key, 0), []byte(properties[key]))
	}
	return newPod(15, body)
}

// podDict returns a dictionary of the given keys and values, which alternate.
func podDict(pairs ...string) pod {
	fields := []pod{podInt(uint32(len(pairs) / 2))}
	for _, text := range pairs {
		fields = append(fields, podString(text))
	}
	return podStruct(fields...)
}

// podFields reads the fields of a struct in turn. Past the end, each is empty or zero.
type podFields []byte

// next returns the body of the next field.
func (f *podFields) next() []byte {
	size := int(word(*f, 0))
	if len(*f) < podHeaderSize+padded(size) {
		*f = nil
		return nil
	}
	body := (*f)[podHeaderSize:][:size]
	*f = (*f)[podHeaderSize+padded(size):]
	return body
}

func (f *podFields) number() uint32 { return word(f.next(), 0) }

func (f *podFields) skip(count int) {
	for range count {
		f.next()
	}
}

func padded(size int) int { return (size + 7) &^ 7 }

func words(numbers ...uint32) (data []byte) {
	for _, n := range numbers {
		data = binary.NativeEndian.AppendUint32(data, n)
	}
	return data
}

// word returns the 32-bit number at an index of data, or 0 past the end.
func word(data []byte, index int) uint32 {
	if len(data) < 4*index+4 {
		return 0
	}
	return binary.NativeEndian.Uint32(data[4*index:])
}
