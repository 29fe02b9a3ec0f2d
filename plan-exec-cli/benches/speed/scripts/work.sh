# Does task number `$task`, and ticks it in `$plan` if there is one. Every agent reads this in.
echo "$PPID" >> "$SANDBOX/started/$task"
behave
echo "$task" > "task-$task.txt"
if [ -n "$plan" ]; then
    sed "s/\[ \] Write task-$task\.txt/[x] Write task-$task.txt/" "$plan" > "$plan.new"
    mv "$plan.new" "$plan"
fi
