#!/usr/bin/env bash
# Train step 70 on two hosts, `first` and `second`, which are network namespaces of this machine.
#
#   tools/two_hosts.sh                                   # lesson 70's command, checked
#   tools/two_hosts.sh mpiexec -hosts first,second hostname  # or any command, run on `first`
#
# It needs Linux, root, iproute2, OpenSSH's client and server, and the course with its `mpi` extra.
# The hosts share the disk and the cores. Each has its own name, sshd and shared memory, and the
# one link between them is their only network. RATE=1gbit slows that link down.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scratch=$(mktemp -d)
prefix=dezero-$$
declare -A address=([first]=192.0.2.1 [second]=192.0.2.2)  # a range kept for examples

remove_hosts() {
    for host in first second; do
        ip netns pids "$prefix-$host" 2>/dev/null | xargs --no-run-if-empty kill -KILL || true
        ip netns delete "$prefix-$host" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap remove_hosts EXIT

# on HOST COMMAND...: run it beside that host's sshd.
on() {
    nsenter --target "$(cat "$scratch/$1.pid")" --net --uts --ipc --mount --wd="$PWD" "${@:2}"
}

write_settings() {
    for key in host user; do ssh-keygen -q -t ed25519 -N "" -f "$scratch/$key"; done
    echo "first,second $(cat "$scratch/host.pub")" >"$scratch/known_hosts"
    printf '%s\n' "127.0.0.1 localhost" "${address[first]} first" "${address[second]} second" \
        >"$scratch/hosts"
    printf '%s\n' "HostKey $scratch/host" "AuthorizedKeysFile $scratch/user.pub" "StrictModes no" \
        "AuthenticationMethods publickey" "UsePAM yes" >"$scratch/sshd_config"
    printf '%s\n' "IdentityFile $scratch/user" "IdentitiesOnly yes" "BatchMode yes" \
        "UserKnownHostsFile $scratch/known_hosts" >"$scratch/ssh_config"
}

start_host() {
    local host=$1 inside=(ip netns exec "$prefix-$1")
    "${inside[@]}" ip address add "${address[$host]}/24" dev eth0
    for link in lo eth0; do "${inside[@]}" ip link set "$link" up; done
    if [ -n "${RATE:-}" ]; then
        "${inside[@]}" tc qdisc add dev eth0 root tbf rate "$RATE" burst 128kb latency 100ms
    fi
    # `ip netns exec` gives the host mounts of its own, so these change nothing outside it.
    "${inside[@]}" unshare --uts --ipc sh -ec "
        hostname $host
        mount --bind '$scratch/hosts' /etc/hosts
        mount -t tmpfs shm /dev/shm
        mount -t tmpfs run /run
        mkdir /run/sshd
        /usr/sbin/sshd -f '$scratch/sshd_config' -o 'PidFile $scratch/$host.pid'"
    timeout 10 sh -c "until [ -s '$scratch/$host.pid' ]; do sleep 0.1; done"
}

write_settings
for host in first second; do ip netns add "$prefix-$host"; done
ip link add eth0 netns "$prefix-first" type veth peer eth0 netns "$prefix-second"
for host in first second; do start_host "$host"; done

export HYDRA_LAUNCHER_EXTRA_ARGS="-F $scratch/ssh_config" OMP_NUM_THREADS=1
if [ $# -gt 0 ]; then
    on first timeout 300 "$@"
    exit
fi

train=(dezero-steps run examples/data_parallel.py)
echo "One process:"
on first timeout 300 "${train[@]}" | tee "$scratch/one"
echo "Two hosts:"
on first timeout 300 mpiexec -hosts first,second -ppn 4 -n 8 "${train[@]}" | tee "$scratch/two"

sent=$(on second cat /sys/class/net/eth0/statistics/tx_bytes)
echo "second sent $((sent / 1000000)) MB over the link."
[ "$sent" -gt 10000000 ] || { echo "That is too little: the gradients went another way."; exit 1; }
paste "$scratch/one" "$scratch/two" | awk -F '\t' '
    function loss(line) { sub(/.*loss /, "", line); return line + 0 }
    (loss($1) - loss($2)) ^ 2 > 0.001 ^ 2 { print "The losses differ in epoch " NR "."; exit 1 }'
echo "The losses agree to 0.001."
