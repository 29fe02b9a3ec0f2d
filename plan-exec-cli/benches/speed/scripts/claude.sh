#!/bin/sh
# The peers' agent. It also commits, as their prompts tell it to.
set -e
. "$SANDBOX/behaviour"
# ralphy gives the prompt as its last argument, and ralphex on standard input.
for prompt; do :; done
case $prompt in -*) prompt=$(cat) ;; esac

task= plan= signal=
case $prompt in
    *RALPHEX:CODEX_REVIEW_DONE*) signal=CODEX_REVIEW_DONE ;;
    *RALPHEX:REVIEW_DONE*) signal=REVIEW_DONE ;;
    *RALPHEX:ALL_TASKS_DONE*)
        plan=plan.md
        open=$(grep -m 2 -F '[ ]' "$plan")
        case $open in *'[ ]'*'[ ]'*) ;; *) signal=ALL_TASKS_DONE ;; esac
        task=${open#*task-}
        ;;
    *'Write task-'*) task=${prompt#*Write task-} ;;
    *) echo 'unknown prompt' >&2; exit 1 ;;
esac

if [ -n "$task" ]; then
    task=${task%%.txt*}
    . "$SANDBOX/bin/work"
    # ralphy cannot merge a branch that has committed its copy of the plan.
    git add "task-$task.txt" $plan
    git commit -qm "Task $task"
else
    behave
fi
reply="Done${signal:+ <<<RALPHEX:$signal>>>}"
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$reply"'"}]}}'
echo '{"type":"result","subtype":"success","result":"'"$reply"'"}'
