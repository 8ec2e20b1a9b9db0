#!/bin/bash
# A stand-in for the part of limactl that journey uses. It refuses whatever else it is given.
set -eu
shopt -s nullglob

die() { echo "level=fatal msg=\"$*\"" >&2; exit 1; }

if [[ $* == "template copy --fill "*" -" ]]; then
	[[ $4 == template:* ]] && echo "base: $4" || cat "$4"
	exit
fi

verb=$1 name='' settings='' force='' quiet='' json=''
shift
while [[ ${1-} == -* ]]; do
	case $verb:$1 in
	create:--name) name=$2; shift ;;
	create:--set) settings=$2; shift ;;
	create:--tty=false | start:--tty=false) quiet=1 ;;
	delete:--force) force=1 ;;
	list:--json) json=1 ;;
	shell:--workdir) shift ;;
	*) die "unknown flag: $1" ;;
	esac
	shift
done

machine=$LIMA_HOME/${name:-${1-}}
case $verb in create | list) ;; *) [[ -f $machine/status ]] || die "instance $1 does not exist" ;; esac

case $verb in
create)
	[[ $quiet ]] || die "it would open an editor"
	[[ $1 == template:* || -f $1 ]] || die "no template $1"
	mkdir "$machine" "$machine/home"
	printf %s "$settings" >"$machine/settings"
	echo Stopped >"$machine/status"
	;;
start) echo Running >"$machine/status" ;;
stop)
	[[ $(<"$machine/status") == Running ]] || die "expected status Running"
	echo Stopped >"$machine/status"
	;;
delete)
	[[ $force || $(<"$machine/status") == Stopped ]] || die "expected status Stopped"
	chmod -R u+rwX "$machine"
	rm -rf "$machine"
	;;
list)
	[[ $json ]] || die "only --json is stood in for"
	for file in "$LIMA_HOME"/*/status; do
		dir=${file%/*} message=''
		{ read -r status <"$file" && settings=$(cat "$dir/settings"); } 2>/dev/null || continue
		[[ $settings =~ \.message\ =\ \"([^\"]*)\" ]] && message=${BASH_REMATCH[1]}
		printf '{"name":"%s","status":"%s","dir":"%s","message":"%s"}\n' "${dir##*/}" "$status" "$dir" "$message"
	done
	;;
shell)
	[[ $(<"$machine/status") == Running ]] || die "instance $1 is stopped"
	shift
	terminal=-T
	[[ -t 1 ]] && terminal=-t
	exec ssh -F "$STAND_IN_SSH_CONFIG" "$terminal" guest "HOME=${machine@Q}/home exec ${*@Q}"
	;;
*) die "unknown command $verb" ;;
esac
