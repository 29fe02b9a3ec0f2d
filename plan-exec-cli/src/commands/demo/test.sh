#!/bin/sh
# Runs every test, and stops at the first that fails.
for test in tests/*.sh; do
    [ -e "$test" ] || continue
    sh -e "$test" || { echo "failed: $test"; exit 1; }
    echo "passed: $test"
done
