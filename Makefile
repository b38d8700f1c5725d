SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: help build generate install dist tools lab-up lab-guests lab-down demo test lint check-generated unit e2e test-long bench check-presets

# The compiler spends a third of a cold build collecting garbage otherwise.
GO := GOGC=400 go
ENSURE := tests/tools/ensure
# These packages need neither the Pulumi SDK nor the lab, so the race detector is cheap for them.
RACE := $(addprefix ./provider/internal/,fetch fetch/retry openstack openstack/glance openstack/nova)
# This one takes over a minute with it, so make test runs it without.
LONG_RACE := ./provider/internal/fetch/transfer

help: ## List the targets
	@sed -nE 's/^([a-z0-9-]+):.*## /\1|/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "%-16s %s\n", $$1, $$2 }'

build: ## Build bin/pulumi-resource-openstackx
	$(GO) build -ldflags '-s -w' -o bin/ ./provider/cmd/pulumi-resource-openstackx

generate: ## Write schema.json, sdk/ and docs/reference/
	$(GO) run ./provider/cmd/generate

install: ## Install the plugin for your own pulumi CLI
	scripts/install

# Pulumi fills in a ${VERSION} in the address, so make must not.
export override DOWNLOAD_URL := $(value DOWNLOAD_URL)
dist: ## Build the release files in dist/; DOWNLOAD_URL=... lets the SDKs fetch the plugin
	scripts/dist

tools: ## Find or build the pulumi CLI, its YAML host and the OpenStack plugin
	$(ENSURE) pulumi pulumi-language-yaml pulumi-resource-openstack

lab-up: tools build ## Start OpenStack and Kubernetes on loopback, and write .lab/env
	tests/lab/up.sh

lab-guests: lab-up ## Let the lab boot real guests, from the public image lab-guest
	LAB_DIR=$${LAB_STATE:-.lab}/openstack tests/lab/openstack/guests.sh

lab-down: ## Stop the lab
	tests/lab/down.sh

demo: tools build ## Deploy Pulumi.yaml to the lab
	tests/lab/up.sh openstack
	scripts/demo

# The suites and the benchmark start from an empty cloud: the demo leaves the standard flavors, whose names are global.
test: lab-down lint check-generated unit e2e ## Run everything that CI runs

lint: ## Lint and type-check
	scripts/lint

check-generated: ## Fail if make generate would change anything
	$(GO) run ./provider/cmd/generate -check

unit: ## Run the tests that need no lab
	$(GO) test ./provider/...
	$(GO) test -race $(RACE)

# Four packages at a time: with fewer, the cores idle while tests wait for the services. A guest needs them to itself.
e2e: lab-guests ## Run the end-to-end tests
	$(GO) test -count=1 -timeout 50m -p 4 $$(go list ./tests/e2e/... ./tests/lab/... ./tests/support/... | grep -v /e2e/guests)
	$(GO) test -count=1 -timeout 20m ./tests/e2e/guests

# One package at a time: some change the whole cloud, as by adding a second external network.
test-long: lab-down lab-guests ## Run the long tests: booted guests, the upgrade, kills, large catalogs and images
	$(GO) test -race $(LONG_RACE)
	$(GO) test -count=1 -timeout 3h -p 1 ./tests/long/...

bench: lab-down lab-guests ## Time us beside the alternatives
	$(GO) run ./tests/bench $(BENCH_FLAGS)

# It needs the Internet, so it is no part of make test.
check-presets: build ## Ask each preset's publisher for its checksums and signature
	bin/pulumi-resource-openstackx mirror --check --preset all $(CHECK_FLAGS)
