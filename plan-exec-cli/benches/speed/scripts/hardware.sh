processor=$(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -n 1)
[ -n "$processor" ] || processor=$(sysctl -n machdep.cpu.brand_string || uname -m)
memory=$(awk '/^MemTotal/ { printf ", %.0f GiB", $2 / 1048576 }' /proc/meminfo)
disk=$(df -PT "$1" | awk 'NR == 2 { print ", " $2 }')
echo "$processor, $(getconf _NPROCESSORS_ONLN) cores$memory$disk, $(uname -sr), $(git --version)"
