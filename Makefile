PREFIX ?= /usr/local

# Set-up may have just installed Rust.
export PATH := $(PATH):$(HOME)/.cargo/bin

# Set-up may have just put LLVM here, so the test is made anew for each command.
USER_LLVM := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/anywarp/llvm-22
export LLVM_SYS_221_PREFIX ?= $(shell [ -d "$(USER_LLVM)" ] && echo "$(USER_LLVM)" || echo /usr/lib/llvm-22)

RELEASE := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build set-up demo lint test test-thrust test-random test-amd test-rocm test-opencl test-install bench install package bundle clean

build: set-up
	cargo build --release --locked --workspace

set-up:
	@scripts/set-up $(SET_UP)

demo: build
	$(RELEASE)/anywarp run examples/sort.cu

lint: set-up
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

test: build lint
	@scripts/set-up --tests
	cargo test --release --locked --workspace --no-fail-fast

# Every example of the distribution's Thrust package, where `make test` runs three.
test-thrust: build
	@scripts/set-up --tests
	ANYWARP_TEST_ALL_THRUST_EXAMPLES=1 cargo test --release --locked --workspace --test cases -- thrust-examples

# Random kernels on cpu against cpu-ref, where `make test` runs forty.
SEEDS ?= 0..2000
test-random: build
	ANYWARP_TEST_SEEDS=$(SEEDS) cargo test --release --locked --workspace --test differential -- --nocapture vectorised

# Every case on six emulated AMD architectures, where `make test` runs a few on three. GPU=gfx942 chooses one.
GPU ?= gfx
test-amd: build
	@scripts/set-up --tests
	ANYWARP_TEST_ALL_AMD=1 cargo test --release --locked --workspace --test plain_clang
	ANYWARP_TEST_ALL_AMD=1 cargo test --release --locked --workspace --test cases -- ::$(GPU)
	ANYWARP_TEST_SEEDS=0..200 cargo test --release --locked --workspace --test differential -- --nocapture amd

# Every case and Thrust example on the first OpenCL device, where `make test` runs seven. OCL_ICD_VENDORS picks a driver.
test-opencl: build
	@scripts/set-up --tests
	ANYWARP_TEST_OPENCL=1 ANYWARP_TEST_ALL_THRUST_EXAMPLES=1 cargo test --release --locked --workspace --test cases -- ::opencl

# The ways to install that build everything again.
test-install: build
	cargo test --release --locked --workspace --test projects -- --include-ignored installing

# AMD's real runtime library and ocml, from conda-forge, where `make test` does without them.
test-rocm: build
	bench/install-peers rocm
	ROCM_PATH=$(abspath target/peers/rocm) cargo test --release --locked --workspace --test amd

bench: build
	bench/install-peers
	$(RELEASE)/anywarp-bench $(BENCH)

install: build
	@scripts/install "$(RELEASE)" "$(DESTDIR)$(PREFIX)"

package: build
	@scripts/package "$(RELEASE)" "$(RELEASE)/anywarp.tar.gz"
	@! command -v dpkg-deb >/dev/null || scripts/package "$(RELEASE)" "$(RELEASE)/anywarp.deb"

# What `cargo install` puts inside its executable.
bundle: set-up
	cargo build --release --locked --package anywarp --package anywarp-capi --package anywarp-compiler
	@scripts/package "$(RELEASE)" "$(BUNDLE)"
	sha256sum < "$(BUNDLE)" > "$(BUNDLE).sha256"

clean:
	cargo clean
