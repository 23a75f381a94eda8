# Completes Weft's commands in bash. It asks them for their options, plugins, settings and jobs, and so lists none.

# Sets `words` to what stands before the cursor, split at spaces alone: bash also splits at = : and @.
_weft_split_line() {
  local line=${COMP_LINE:0:COMP_POINT}
  read -ra words <<<"$line"
  [[ $line != *' ' ]] || words+=('')
}

# Offers those lines of the standard input that fit the last word. Bash replaces only what follows its last = or :.
_weft_offer() {
  local word=${words[-1]} choice
  local kept=${word%"${word##*[=:]}"}
  while IFS= read -r choice; do
    [[ $choice != "$word"* ]] || COMPREPLY+=("${choice#"$kept"}")
  done
  [[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *= ]] || compopt -o nospace 2>/dev/null
}

_weft_options() { "$@" --help 2>/dev/null | grep -oP '(?<![\w-])--?[a-zA-Z][\w:-]*=?' | sort -u; }
_weft_subcommands() { _weft_ask --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p'; }
_weft_settings() { _weft_ask info | sed -n 's/^  \([a-z0-9_]\+\) = .*/\1=/p'; }
_weft_jobs() { _weft_ask ps | awk '$1 ~ /^[0-9]+$/ { print $1 }'; }

# The usable plugins whose kind matches the pattern.
_weft_plugins() {
  _weft_ask info | awk -v kinds="^($1)\$" '
    /^  [^ ]/ { name = "" }
    $1 ~ kinds && $3 == "priority" { sub(",", "", $2); name = $2; sub("@.*", "", name); print name; print $2 }
    name != "" && /placements:.*sidecar/ { print name ":sidecar" }' | sort -u
}

# Runs the weft that was installed with the command that is being completed.
_weft_ask() { "$(dirname "$(readlink -f "$(type -P "${words[0]/#\~/$HOME}")")")/weft" "$@" 2>/dev/null; }

_weft_command() {
  local words
  _weft_split_line
  local place=$((${#words[@]} - 1))
  if ((place == 1)); then
    _weft_offer < <(_weft_subcommands; _weft_options _weft_ask)
  elif [[ ${words[-1]} == -* ]]; then
    _weft_offer < <(_weft_options _weft_ask "${words[1]}")
  elif [[ ${words[1]} == check ]]; then
    _weft_offer < <(_weft_settings)
  elif [[ ${words[1]} == swap && ${words[-2]} =~ ^[0-9]+$ && ${words[-3]} != --timeout ]]; then
    _weft_offer < <(_weft_plugins 'transport|collective')
  elif _weft_ask "${words[1]}" --help | grep -q '^Usage:.* job'; then
    _weft_offer < <(_weft_jobs)
  fi
}

_weft_launcher() {
  local words
  _weft_split_line
  case ${words[-2]#-} in
    set | -set) _weft_offer < <(_weft_settings) ;;
    transport | -transport) _weft_offer < <(_weft_plugins transport) ;;
    abi | -abi) _weft_offer < <(printf '%s\n' mpich openmpi standard none) ;;
    bind-to | -bind-to) _weft_offer < <(printf '%s\n' hwthread core l1cache l2cache l3cache numa package none) ;;
    map-by | -map-by) _weft_offer < <(printf '%s\n' hwthread core l1cache l2cache l3cache numa package node) ;;
    H | host | -host | hosts | -hosts) _weft_offer < <(compgen -A hostname) ;;
    *) _weft_wrapper ;;
  esac
}

_weft_wrapper() {
  local words
  _weft_split_line
  [[ ${words[-1]} != -* ]] || _weft_offer < <(_weft_options "${words[0]/#\~/$HOME}")
}

# Another MPI's mpiexec must keep its own completion, so a name is taken only if this file bears it or it lies beside weft.
_weft_register() {
  local name path
  complete -o default -F _weft_command weft
  for name in {mpiexec,mpirun,oshrun,mpicc,mpicxx,mpic++,mpiCC,mpifort,mpif77,mpif90,oshcc,oshcxx}{,.weft}; do
    [[ $name == "${BASH_SOURCE##*/}" ]] ||
      { path=$(type -P "$name") && path=$(readlink -f "$path") && [[ -x ${path%/*}/weft ]]; } || continue
    case $name in
      *exec* | *run*) complete -o default -F _weft_launcher "$name" ;;
      *) complete -o default -F _weft_wrapper "$name" ;;
    esac
  done
}
_weft_register
