// Checks Delegator's signed heads and proofs with Go's own transparency-log packages, and no code of
// Delegator's. It is also a worked example for anyone who writes a verifier.
//
// Usage: foreign-verifier KEY_FILE EXPORT SIGNED_HEAD PROOF...
package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A line of an export, or an entry of a proof.
type entry struct {
	Seq        int64
	Chain      struct{ Hash string }
	Path       []tlog.Hash
	PathShared int `json:"path_shared"`
}

type proof struct {
	Entries    []entry
	SignedHead string `json:"signed_head"`
	SignedList string `json:"signed_list"`
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func (line entry) leaf() []byte {
	return must(hex.DecodeString(line.Chain.Hash))
}

// A checkpoint is the log's name, its size and its root, each on a line.
func openHead(signed []byte, key note.Verifier) tlog.Tree {
	lines := strings.Split(must(note.Open(signed, note.VerifierList(key))).Text, "\n")
	if len(lines) != 4 || lines[0] != key.Name() {
		check(errors.New("the note is no checkpoint of this key's log"))
	}
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

// The root of the tree over an export's first hashes.
func rootOf(export []byte, size int64) tlog.Hash {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		var hashes []tlog.Hash
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	lines := json.NewDecoder(bytes.NewReader(export))
	for index := int64(0); index < size; index++ {
		var line entry
		check(lines.Decode(&line))
		stored = append(stored, must(tlog.StoredHashes(index, line.leaf(), reader))...)
	}
	return must(tlog.TreeHash(size, reader))
}

func checkHead(signed []byte, key note.Verifier, export []byte) tlog.Tree {
	tree := openHead(signed, key)
	if rootOf(export, tree.N) != tree.Hash {
		check(errors.New("the signed root is not that of the export"))
	}
	return tree
}

func main() {
	log.SetFlags(0)
	key := must(note.NewVerifier(strings.TrimSpace(string(must(os.ReadFile(os.Args[1]))))))
	export := must(os.ReadFile(os.Args[2]))
	fmt.Println("a signed head of", checkHead(must(os.ReadFile(os.Args[3])), key, export).N, "records")
	for _, file := range os.Args[4:] {
		var read proof
		check(json.Unmarshal(must(os.ReadFile(file)), &read))
		tree := checkHead([]byte(read.SignedHead), key, export)
		must(note.Open([]byte(read.SignedList), note.VerifierList(key)))
		if len(read.Entries) == 0 {
			check(errors.New("the proof has no entry"))
		}
		var path []tlog.Hash
		for _, line := range read.Entries {
			path = append(line.Path, path[len(path)-line.PathShared:]...)
			check(tlog.CheckRecord(path, tree.N, tree.Hash, line.Seq-1, tlog.RecordHash(line.leaf())))
		}
		fmt.Println(len(read.Entries), "entries in a tree of", tree.N)
	}
}
