package snapshots

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/testkit"
)

// everyKind fills a box with each kind of thing that a fork must keep.
func everyKind(t testing.TB, r Roots) {
	sh(t, r, `
		mkdir -p project/src/deep/er project/empty home/.cache/mod/pkg tmp "project/with space" project/closed project/shared
		for n in 1 2 3 4 5 6; do echo "file $n" >project/src/$n.txt; echo "deep $n" >project/src/deep/er/$n.txt; done
		: >project/nothing; echo x >"project/with space/é"; echo x >"$(printf 'project/not\377utf8')"
		printf '#!/bin/sh\n' >project/run; chmod 750 project/run
		head -c 100000 /dev/urandom >project/random
		ln project/src/1.txt home/one; ln project/src/1.txt project/src/deep/one
		ln -s src/2.txt project/link; ln -s /no/where project/dangling; ln -s src project/folder-link
		echo mod >home/.cache/mod/pkg/go.mod; echo key >project/closed/key; echo none >project/unreadable
		touch -d '2001-02-03 04:05:06.789' project/src/3.txt project/src/deep; touch -h -d '1999-01-01' project/link
		chmod 444 home/.cache/mod/pkg/go.mod; chmod 555 home/.cache/mod/pkg home/.cache/mod
		chmod 2775 project/shared; chmod 1777 tmp; chmod 0 project/closed project/unreadable`)
	for _, rel := range []string{"project/src/4.txt", "project/src/deep"} {
		if err := unix.Setxattr(filepath.Join(r.Box, rel), "user.origin", []byte("a\x00b"), 0); !isUnsupported(err) {
			must(t, err)
		}
	}
}

// carriers are the two ways in which a box's files reach another box.
func carriers() map[string]func(t *testing.T, from, to Roots) (warnings []string) {
	return map[string]func(*testing.T, Roots, Roots) []string{
		"snapshot": func(t *testing.T, from, to Roots) []string {
			store := Store{scratch(t)}
			digest, warnings := save(t, store, from, "")
			_, err := open(t, store, digest).Fork(t.Context(), to, nil)
			must(t, err)
			return warnings
		},
		"archive": func(t *testing.T, from, to Roots) []string {
			var archive bytes.Buffer
			must(t, WriteTar(t.Context(), &archive, from.Box, nil))
			must(t, ExtractTar(t.Context(), &archive, to.Box, from, to))
			warnings, err := Warnings(t.Context(), from, nil)
			must(t, err)
			return warnings
		},
	}
}

func TestAForkIsFaithful(t *testing.T) {
	t.Parallel()
	for name, carry := range carriers() {
		t.Run(name, func(t *testing.T) {
			dir := scratch(t)
			from, to := newRoots(t, dir, "a"), newRoots(t, dir, "b")
			everyKind(t, from)
			sh(t, from, `head -c 2500000 /dev/urandom >project/large
				truncate -s 3M project/sparse; echo end >>project/sparse; truncate -s 6M project/sparse`)
			if name == "snapshot" {
				sh(t, from, "mkfifo project/pipe; chmod 4755 project/run")
			}
			want := look(t, from.Box)
			carry(t, from, to)
			wantSame(t, look(t, to.Box), want)
			wantSame(t, look(t, from.Box), want, "reading the box changed it")
		})
	}
	alsoNotRoot(t)
}

func TestRootsAreRewrittenButNotInBinaryOrCommittedFiles(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	for name, carry := range carriers() {
		t.Run(name, func(t *testing.T) {
			dir := scratch(t)
			from, to := newRoots(t, dir, "a"), newRoots(t, dir, "a much longer root")
			sh(t, from, `slug=$(echo "$BOX" | tr / -)
				mkdir -p project "home/agent/$slug-project"; cd project; git init -q
				echo "$BOX/committed" >committed; ln -s "$BOX/home" committed-link; git add .; git commit -qm one
				git remote add origin "$BOX/remote.git"
				echo "$BOX/x $STAGE/tool $REPO/src ${BOX}2 /mnt$BOX" >text; ln text ../home/same; chmod 444 text
				printf '%s\0' "$BOX" >binary; ln -s "$BOX/home" link
				echo "$BOX/home/agent/$slug-project/log" >"../home/agent/$slug-project/log"
				head -c 1048570 /dev/zero | tr '\0' ' ' >long; echo "$BOX/across" >>long
				touch -d 2001-01-01 text`)
			warnings := strings.Join(carry(t, from, to), "\n")
			got := sh(t, to, `cd project; cat text ../home/same committed; readlink committed-link link; git remote get-url origin
				tr -d '\0' <binary; echo; cat "$(cat ../home/agent/*/log)"; tail -c +1048571 long; stat -c '%h %a %.4y' text
				git diff-index --quiet HEAD`)
			text := to.Box + "/x " + to.Stage + "/tool " + to.Repo + "/src " + from.Box + "2 /mnt" + from.Box
			want := strings.Join([]string{
				text, text, from.Box + "/committed", from.Box + "/home", to.Box + "/home", to.Box + "/remote.git", from.Box,
				to.Box + "/home/agent/" + strings.ReplaceAll(to.Box, "/", "-") + "-project/log", to.Box + "/across", "2 444 2001", "",
			}, "\n")
			if got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if !strings.Contains(warnings, "them: project/binary\n") || !strings.HasSuffix(warnings, "them: project/committed, project/committed-link") {
				t.Errorf("warnings: %s", warnings)
			}
		})
	}
}

func TestVariablesAreRewrittenAtAnyDepth(t *testing.T) {
	from, to := Roots{Box: "/b/1", Stage: "/r/s", Repo: "/r"}, Roots{Box: "/b/22", Stage: "/stage", Repo: "/repo"}
	vars := map[string]any{"n": int64(1), "list": []any{"/b/1/x", map[string]any{"/r/a": "/r/s/tool"}}}
	want := map[string]any{"n": int64(1), "list": []any{"/b/22/x", map[string]any{"/repo/a": "/stage/tool"}}}
	if got := from.Rewrite(vars, to); !reflect.DeepEqual(got, want) || vars["list"].([]any)[0] != "/b/1/x" {
		t.Errorf("got %v from %v", got, vars)
	}
}

const workTrees = `
	fill() { mkdir -p dir; for n in a b c; do echo $n >$n; echo $n >dir/$n; done; ln -sf a link; touch -d 2020-01-01 a b c dir/*; git add .; git commit -qm files; }
	repo() { name=$1; shift; git init -q "$@" $name; (cd $name; fill); }
	repo main; repo main/nested; repo library; repo sha256 --object-format=sha256; repo v4; repo split; repo dirty; repo touched
	(cd main; git worktree add -q ../linked; git -c protocol.file.allow=always submodule add -q "$BOX/library" sub; git commit -qm sub)
	git clone -q library clone
	git -C v4 update-index --index-version 4
	(cd split; git config splitIndex.maxPercentChange 100; git update-index --split-index; echo new >b; echo d >d; git rm -q c; git add .; git commit -qm more)
	git init -q filtered; (cd filtered; echo '*.txt text eol=crlf' >.gitattributes; printf 'a\r\n' >a.txt; touch -d 2020-01-01 a.txt; git add .; git commit -qm crlf)
	touch touched/a
	sleep 0.02; echo z >dirty/a; touch -d 2020-01-01 dirty/a; echo more >>dirty/b`

func TestGitFindsACleanTreeCleanAndADirtyOneDirty(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	dir := scratch(t)
	from := newRoots(t, dir, "origin")
	sh(t, from, workTrees)
	const check = `for tree in main main/nested main/sub linked clone sha256 v4 split filtered touched dirty; do
		git -C $tree diff-index --name-only HEAD | sed "s,^,$tree/,"; git -C $tree fsck --no-dangling 2>&1 | grep -v '^Checking' || :; done
		git -C split ls-files | xargs; git -C linked rev-parse --absolute-git-dir`
	want := func(to Roots) string {
		return "dirty/a\ndirty/b\na b d dir/a dir/b dir/c link\n" + to.Box + "/main/.git/worktrees/linked\n"
	}
	for name, carry := range carriers() {
		t.Run(name, func(t *testing.T) {
			to := newRoots(t, dir, name)
			carry(t, from, to)
			if got := sh(t, to, check); got != want(to) {
				t.Errorf("got\n%s\nwant\n%s", got, want(to))
			}
		})
	}
	t.Run("recycled", func(t *testing.T) {
		store, to := Store{scratch(t)}, newRoots(t, dir, "first")
		digest, _ := save(t, store, from, "")
		snap := open(t, store, digest)
		used, err := snap.Fork(t.Context(), to, nil)
		must(t, err)
		sh(t, to, "echo x >main/a; rm -r linked/dir; (cd v4; git rm -q a; git commit -qm gone); chmod +x split/a; git -C main/sub checkout -q --orphan new")
		must(t, os.Rename(to.Box, to.Box+"-again"))
		to.Box += "-again"
		_, err = snap.Fork(t.Context(), to, used)
		must(t, err)
		if got := sh(t, to, check); got != want(to) {
			t.Errorf("got\n%s\nwant\n%s", got, want(to))
		}
	})
}
