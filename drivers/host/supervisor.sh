# The far side of a remote process. It runs one command and sees to it that
# nothing which the command started outlives it or the connection.
#
# script.go defines fl_token, fl_mark, fl_lease, fl_dir, fl_program, fl_installs,
# fl_export and fl_exec. Orders arrive on descriptor 3 and reports leave on 4, amid
# the command's output. Comments are dropped on the way, so each has its own line.

# The command may have made the shared descriptor non-blocking, hence the retry.
fl_report() {
	fl_tries=0
	until (printf '\036%s%s\n' "$fl_token" "$*" >&4); do
		[ $? -lt 128 ] && [ $((fl_tries += 1)) -lt 60 ] || return
		sleep 1
	done
}

# Prints the pids that carry the mark, in the environment or as a limit that
# Linux ignores, and those of their descendants.
fl_tree() {
	if [ -r /proc/self/stat ]; then
		grep -ls "$fl_mark" /proc/[0-9]*/environ /proc/[0-9]*/limits
		cat /proc/[0-9]*/stat
	else
		ps axeww -o pid= -o state= -o ppid= -o command= | sed 's/^/ps /'
	fi | LC_ALL=C awk -v mark="$fl_mark" -v root="$fl_pid" -v shell=$$ '
		/^\/proc/ { split($0, part, "/"); ours[part[3]] = 1; next }
		/^ps / { if (index($0, "FANLOFT_MARK_" mark)) ours[$2] = 1; sub(/^ps +/, ""); $0 = $1 " " $2 " " $3 }
		{ sub(/\(.*\)/, "") }
		$1 ~ /^[0-9]+$/ && $2 !~ /^[ZX]/ { pids[++n] = $1; parent[$1] = $3 }
		END {
			if (parent[root] == shell) ours[root] = 1
			for (i = 1; i <= n; i++) {
				p = pids[i]
				for (depth = 0; depth < n && !(p in ours) && (p in parent); depth++) p = parent[p]
				if (p in ours) print pids[i]
			}
		}'
}

# Freezes the tree until it holds still, so that nothing forks away, and kills it.
fl_sweep() {
	fl_seen= fl_round=0
	while fl_now=$(fl_tree) && [ -n "$fl_now" ] && [ $((fl_round += 1)) -le 30 ]; do
		if [ "$fl_now" = "$fl_seen" ] || [ $fl_round -gt 10 ]; then
			kill -KILL $fl_now
		else
			kill -STOP $fl_now
		fi
		fl_seen=$fl_now
	done
}

# A connection can die without a word. USR1 renews the lease and USR2 ends it.
fl_watch() {
	exec >/dev/null
	trap : USR1
	trap 'kill -KILL $!; wait; exit' USR2
	until sleep "$fl_lease" 4>&- & wait $!; do
		kill -KILL $!
		wait $!
	done
	fl_report expired &
	fl_sweep
	kill -KILL "$1"
}

# Obeys orders, with the command's stdin as its stdout. Writes happen in the
# background, so that a command which does not read can still be stopped.
fl_obey() {
	trap '' HUP TERM USR1
	fl_self=$(exec sh -c 'echo $PPID')
	fl_watch "$fl_self" &
	fl_watcher=$! fl_writer=
	while read -r fl_order; do
		case $fl_order in
		go) read -r fl_pid && (echo) ;;
		ping) kill -USR1 $fl_watcher ;;
		write)
			IFS= read -r fl_data || break
			[ -z "$fl_writer" ] || wait $fl_writer
			if (printf %b "$fl_data"); then fl_report written; else fl_report refused; fi &
			fl_writer=$!
			;;
		close) exec >/dev/null ;;
		term)
			kill -TERM -"$fl_pid" || kill -TERM "$fl_pid"
			kill -CONT -"$fl_pid" || kill -CONT "$fl_pid"
			;;
		*) break ;;
		esac
	done
	[ "$fl_order" = end ] || fl_sweep
	kill -USR2 $fl_watcher
	wait $fl_watcher
}

fl_refuse() {
	fl_report "$1"
	exit 127
}

# Sets fl_path. A relative entry of PATH would let the workspace supply the program.
fl_find() {
	fl_fault=no-program fl_rest=$PATH:
	case $fl_program in
	/*) fl_rest=/: ;;
	*/*) fl_rest=/: fl_program=$PWD/$fl_program ;;
	esac
	while [ -n "$fl_rest" ]; do
		fl_path=${fl_rest%%:*} fl_rest=${fl_rest#*:}
		case $fl_path in /*) ;; *) continue ;; esac
		fl_path=${fl_path%/}/${fl_program#/}
		[ -f "$fl_path" ] || continue
		[ -x "$fl_path" ] && return
		fl_fault=not-executable
	done
	case $fl_program in */*) ;; *) fl_find_installed && return ;; esac
	fl_refuse $fl_fault
}

# Looks in the usual install folders, as lookpath.go does here.
fl_find_installed() {
	[ -n "$PATH" ] || return
	case $HOME in /*) ;; *) return 1 ;; esac
	fl_path=
	set -f
	for fl_pattern in $fl_installs; do
		set +f
		for fl_folder in "$HOME"/$fl_pattern; do
			[ -f "$fl_folder/$fl_program" ] && [ -x "$fl_folder/$fl_program" ] && fl_path=$fl_folder/$fl_program
		done
		[ -n "$fl_path" ] && export "PATH=$PATH:${fl_path%/*}" && return
	done
	return 1
}

# Adds $1 to both spellings of no_proxy, as package environ does here.
fl_unproxy() {
	fl_lower=${no_proxy:-$NO_PROXY} fl_upper=${NO_PROXY:-$no_proxy}
	[ "$fl_lower" = '*' ] || fl_lower=${fl_lower:+$fl_lower,}$1
	[ "$fl_upper" = '*' ] || fl_upper=${fl_upper:+$fl_upper,}$1
	export "no_proxy=$fl_lower" "NO_PROXY=$fl_upper"
}

# Becomes the command, once whoever could stop it knows its pid.
fl_launch() {
	fl_self=$(exec sh -c 'echo $PPID')
	fl_setsid=$(command -v setsid)
	[ -z "$fl_dir" ] || CDPATH= cd -- "$fl_dir" >/dev/null || fl_refuse no-folder
	fl_export
	fl_find
	export "FANLOFT_MARK_$fl_mark=1"
	[ ! -r /proc/self/limits ] || ulimit -S -m $((fl_mark / 1024))
	fl_report ready "$fl_self"
	[ -n "$1" ] || read -r fl_order || exit
	fl_exec ${fl_setsid:+"$fl_setsid"} "$fl_path"
}

# The command runs in the foreground, where it inherits no ignored signals.
# With an argument it reads the connection itself, and there are no orders.
fl_main() {
	exec 3<&0 4>&1 5>&2 2>/dev/null
	fl_pid=
	if [ -n "$1" ]; then
		(fl_launch "$1")
	else
		{ fl_obey <&3 5>&- & } | (fl_launch)
	fi
	fl_status=$?
	fl_sweep
	fl_signal=
	[ $fl_status -le 128 ] || [ $fl_status -ge 160 ] || fl_signal=$(kill -l $fl_status)
	fl_report exit $fl_status $fl_signal
}
