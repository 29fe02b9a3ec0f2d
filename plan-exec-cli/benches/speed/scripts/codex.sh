#!/bin/sh
# The outside reviewer of ralphex.
. "$SANDBOX/behaviour"
cat > /dev/null
behave
echo 'NO ISSUES FOUND'
