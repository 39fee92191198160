#!/bin/bash
# shellcheck disable=SC2016
# One shard of a wavecheck night. Slurm sets its number; elsewhere that is the first argument.
# shellcheck disable=SC2154
# SETTINGS
readonly shard=${1:-$SLURM_ARRAY_TASK_ID}

# Unless gres.conf says `Flags=amd_gpu_env`, Slurm gives a card's number to every vendor's mask. HIP applies
# CUDA's to what ROCr's has left, and so would find no card but the first.
if [[ $processor == gfx* && -n $SLURM_JOB_ID && -n $ROCR_VISIBLE_DEVICES ]] &&
  [[ $CUDA_VISIBLE_DEVICES == "$ROCR_VISIBLE_DEVICES" ]]; then
  unset CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
fi

trap 'echo "error: the setup failed at: $BASH_COMMAND"; exit 3' ERR
cd -- "$workdir" || exit 3
set -e
eval "$setup"
set +e
trap - ERR

# The merge judges the records that these leave, not their exit codes.
worst=0
stage() {
  echo "== $1"
  "$wavecheck" "$@" "${common[@]}" --shard="$shard/$shards" --history="$records/$shard-$1"
  local code=$?
  echo "== $1 exited with $code"
  worst=$((code > worst ? code : worst))
}
cd -- "$workdir" || exit 3
((${#run[@]} == 0)) || stage "${run[@]}"
((${#bench[@]} == 0)) || stage "${bench[@]}"
((${#hunt_flags[@]} == 0)) || stage "${hunt_flags[@]}"
exit "$worst"
