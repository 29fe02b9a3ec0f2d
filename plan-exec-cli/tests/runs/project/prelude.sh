# What every scripted agent, check and hook can call.

# The patterns that `on` takes must not be expanded to the names of files.
set -f

# enter WHO reads|writes: counts the turn, and locks the worktree until this process and all of its
# children are gone. A lock that is refused is a second writer, and fails the story.
enter() {
    who=$1 turn=1
    while [ -e "$SANDBOX/turns/$who.$turn" ]; do turn=$((turn + 1)); done
    : >"$SANDBOX/turns/$who.$turn"
    exec 9>>"$SANDBOX/locks/${PWD##*/}"
    perl -e 'flock STDIN, $ARGV[0] eq "reads" ? 5 : 6 or print "$ARGV[1]\n"' \
        "$2" "$who.$turn" <&9 >>"$SANDBOX/overlaps"
}

# act [AGENT]: plays the role that plan-exec asks for.
act() {
    task=$PLAN_EXEC_TASK wave=
    case $PLAN_EXEC_PLAN in *-PLAN.md) wave=${PLAN_EXEC_PLAN##*/wave-} wave=wave${wave%PLAN.md} ;; esac
    case $PLAN_EXEC_ROLE in
        worker) enter "${1:+$1-}${wave}task$task" writes ;;
        fixer | finalizer) enter "${1:+$1-}$PLAN_EXEC_ROLE" writes ;;
        reviewer) enter "${1:+$1-}$PLAN_EXEC_STAGE" reads ;;
        *) enter "${1:+$1-}$PLAN_EXEC_ROLE$task" reads ;;
    esac
    echo "$who" >>"$SANDBOX/launches"
    prompt=$SANDBOX/turns/$who.$turn
    cat >"$prompt"
    . "$SANDBOX/roles/$PLAN_EXEC_ROLE"
}

# on PATTERN...: whether this is such a turn, as `task2.1` or `smells.*`.
on() {
    for pattern; do
        case $who.$turn in $pattern) return 0 ;; esac
    done
    return 1
}

# Tells the story that this process has got here, and waits to be let go.
hold() {
    {
        echo "$who $PPID $$" >"$SANDBOX/arrivals"
        read -r _ || exit
    } <"$SANDBOX/gate"
}

# The body of a process that never ends by itself, and yet never outlives the story.
forever="read -r _ <'$SANDBOX/lifeline'"

# edit SED_ARGUMENT...: changes the plan in one step.
edit() {
    sed "$@" "$PLAN_EXEC_PLAN" >"$SANDBOX/plan.$$" && mv "$SANDBOX/plan.$$" "$PLAN_EXEC_PLAN"
}

# tick [TASK]: ticks every box of a task.
tick() { edit "/^### [A-Za-z]* ${1:-$task}:/,/^##* /s/\[ \]/[x]/"; }

# Does the task: a file, and the ticks.
work() { echo "work $task" >"${wave}task$task.txt" && tick; }

# finding SEVERITY SUMMARY
finding() { printf 'FINDING: %s | %s\nEvidence: README.md:1 shows it\nFix: Mend it\n' "$1" "$2"; }

pass() { echo NO_FINDINGS; }
