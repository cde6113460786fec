#!/usr/bin/env bash
# Runs a command beside a one-node Slurm on loopback, which is stopped when the command ends.
# It needs root, and Debian's slurm-wlm and munge.
#
#   scripts/local-slurm.sh COMMAND...
set -euo pipefail

state=$(mktemp -d)
chmod 755 "$state"
export SLURM_CONF=$state/slurm.conf PATH=$PATH:/usr/sbin
daemons=()
stop() {
    scancel --user="$(id -un)" 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$state"
}
trap stop EXIT

host=$(hostname -s)
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"
mkdir "$state/controller" "$state/node"

mungekey --create --keyfile="$state/munge.key"
munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" 2>"$state/munge.log" &
daemons+=($!)
for _ in {1..50}; do [[ -S $state/munge.socket ]] || sleep 0.1; done
slurmctld -D >"$state/controller.log" 2>&1 &
daemons+=($!)
slurmd -D -N "$host" >"$state/node.log" 2>&1 &
daemons+=($!)

for _ in {1..30}; do
    if [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
echo "Slurm did not start:" >&2
tail "$state"/*.log >&2
exit 2
