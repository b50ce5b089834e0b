# Every debug build takes the whole workspace, so that features never differ and nothing is built twice.
WORKSPACE := --workspace --locked
UI_SOURCES := $(shell find ui icons \( -name node_modules -o -name dist \) -prune -o -type f -print)

export POSTERN_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/postern

.PHONY: build run test test-portable check package types docs fuzz bench bench-search bench-window conformance interop soak setup-test setup-build
.NOTPARALLEL:

build: ui/dist/index.html
	cargo build $(WORKSPACE)

run: build
	target/debug/postern-desktop

test: setup-test check
	cd tests && npm test
	node --test --test-concurrency=2 tests/window/*.test.mjs

# The other tests need Linux.
test-portable: check
	node --test tests/e2e/service/portable.test.mjs

check:
	@scripts/setup build test-packages
	cd ui && npm run lint && npm run typecheck && npm test && npm run build
	cd tests && npm run lint
	cargo fmt --check
	cargo clippy $(WORKSPACE) --all-targets -- -D warnings
	cargo test $(WORKSPACE)
	cargo build $(WORKSPACE)

package: ui/dist/index.html
	@scripts/setup release package
	packaging/build

# Any build of the UI will do here: a fresh one may need the very types that this writes.
types: setup-build $(if $(wildcard ui/dist/index.html),,ui/dist/index.html)
	UPDATE_TYPES=1 cargo test $(WORKSPACE) --lib typescript

docs: build
	@scripts/setup tests
	node tests/support/reference.mjs

bench:
	@scripts/setup release bench
	scripts/release/build
	POSTERN_BIN_DIR=target/release node tests/bench/run.mjs $(ARGS)

bench-search:
	@test -d "$(DATA)" || { echo "Usage: make bench-search DATA=DIR (see docs/search.md)" >&2; exit 2; }
	@scripts/setup release bench-search
	scripts/release/build
	POSTERN_BIN_DIR=target/release node tests/bench/search.mjs "$(DATA)"

bench-window: ui/dist/index.html
	@scripts/setup build tests window release
	scripts/release/build
	cargo build --release --locked -p postern-desktop
	POSTERN_BIN_DIR=target/release node tests/window/bench.mjs $(ARGS)

soak:
	@scripts/setup build tests release
	scripts/release/build
	POSTERN_BIN_DIR=target/release node --test tests/soak/soak.test.mjs

fuzz:
	@scripts/setup fuzz
	scripts/fuzz $(ARGS)

conformance: build
	@scripts/setup tests conformance
	node tests/conformance/run.mjs

interop: build
	@scripts/setup tests interop
	node --test --test-reporter=spec --test-concurrency=1 tests/interop/*.test.mjs

setup-test:
	@scripts/setup build tests window

setup-build:
	@scripts/setup build

# The desktop binary embeds this, so it comes before any cargo step.
ui/dist/index.html: $(UI_SOURCES) | setup-build
	cd ui && npm run build
