# Makes the empty folder $2 a repository that stands alone, with the current
# branch of the checkout at $1. git clone cannot: it fails on a partial clone.
set -e
from=$1 to=$2
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
git_in() {
	folder=$1
	shift
	git -C "$folder" --git-dir=.git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.useReplaceRefs=false -c core.logAllRefUpdates=false "$@"
}
old() { git_in "$from" "$@"; }
new() { git_in "$to" "$@"; }

format=$(old rev-parse --show-object-format)
git init -q --template= --object-format="$format" "$to"
mkdir -p "$to/.git/info"
for file in shallow info/exclude info/sparse-checkout; do
	path=$(old rev-parse --path-format=absolute --git-path $file)
	[ ! -f "$path" ] || cp "$path" "$to/.git/$file"
done
# Without these, git would take files that nobody has touched for changed.
for key in core.autocrlf core.eol core.fileMode core.symlinks core.sparseCheckout core.sparseCheckoutCone; do
	if value=$(old config $key); then new config $key "$value"; fi
done
branch=$(old symbolic-ref -q HEAD) && new symbolic-ref HEAD "$branch"
head=$(old rev-parse -q --verify HEAD) || exit 0

# Git there has to know that objects are missing by design.
partial=
if old config --get-regexp '^(extensions\.partialclone|remote\..*\.promisor)$' >/dev/null; then
	partial=yes
	new config remote.origin.promisor true
fi
tags=$(old for-each-ref --merged "$head" --format='%(refname) %(objectname)' refs/tags)
printf '%s\n' "$head" ${tags:+"$tags"} | sed 's/.* //' |
	old rev-list --objects ${partial:+--missing=allow-promisor} --stdin >"$to/objects"
old pack-objects -q --stdout --delta-base-offset <"$to/objects" | new index-pack --stdin ${partial:+--promisor} >/dev/null
printf '%s\n' "${branch:-HEAD} $head" ${tags:+"$tags"} | sed 's/^/update /' | new update-ref --no-deref --stdin

new read-tree HEAD
old ls-files -t | sed -n 's/^S //p' | new -c core.sparseCheckout=false update-index --skip-worktree --stdin
