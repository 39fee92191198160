#!/usr/bin/env bash
# Runs apt-get on Debian's sid and experimental, with all of its state in FOLDER. Nothing is installed in the system.
#
#     ci/measure/debian.sh FOLDER download PACKAGE...     # leaves the packages in FOLDER
#
# Packages come from experimental where it has them, unless SUITE=sid is set.
set -euo pipefail
mkdir -p "$1"/{lists/partial,archives/partial,parts}
cd "$1"
apt=(apt-get -qq -oAcquire::Languages=none -oDir::Cache="$PWD" -oDir::State::Lists="$PWD/lists"
    -oDir::State::status=/dev/null -oDir::Etc::SourceList="$PWD/sources.list" -oDir::Etc::SourceParts="$PWD/parts")

# The mirror is the one that this machine already uses.
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | awk '/\/debian\/$/ && !found++')
printf "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror %s main\n" sid experimental >sources.list
"${apt[@]}" update
"${apt[@]}" -t "${SUITE:-experimental}" "${@:2}"
