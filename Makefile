GOLANGCI_LINT ?= $(if $(shell command -v golangci-lint),golangci-lint,go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0)

.PHONY: build demo generate test test-search test-engines test-postgres test-trino test-sources test-spark test-bigquery test-crashes test-side-by-side test-lives bench bench-postgres lint install dist

build:
	go build -o bin/dvkit ./cmd/dvkit

# Replaces ./demo with a fresh copy of the sample.
demo: build
	rm -rf demo
	bin/dvkit init demo --sample northstar
	bin/dvkit build --project-dir demo
	bin/dvkit query --project-dir demo "select order_id, segment, region, item_total_minor, account_age_days, prior_labelled_orders, is_late from mart_order_features order by order_id desc limit 5"

# Refreshes all generated files that are committed: the samples' SQL, the SQL of each dialect, and the diagrams.
generate:
	go test ./samples ./internal/tools/sqlfiles ./internal/tools/diagram -run 'TestCommittedSQL|TestGolden' -update

test:
	go test -timeout 30m ./...

# The property tests with fresh seeds, until one fails or the time is up. make test runs them with one fixed seed.
SEARCH_MINUTES ?= 10
test-search:
	.ci/search '$(SEARCH_MINUTES)'

# The tests that use the server in DVKIT_TEST_DSN, on throwaway servers. .ci/with-server says where it looks for them.
SERVER_PACKAGES = ./test/behaviour ./test/cases ./internal/ingest/database ./internal/models/dbt ./internal/vaultops/... ./internal/warehouse/engine ./internal/warehouse/ledger
test-engines: test-postgres test-trino test-sources

# Source databases. PostgreSQL is read through PgBouncer here, and directly in test-postgres.
test-sources:
	.ci/with-server pgbouncer .ci/with-server mariadb go test -count=1 ./internal/ingest/database
	.ci/with-server mariadb go test -count=1 ./test/behaviour -run 'TestExtractsFromServers|TestKeysFromServers'

# The crash tests restart the server, so they get their own.
test-postgres:
	.ci/with-server postgres go test -count=1 -p 1 -timeout 20m $(SERVER_PACKAGES) ./test/life
	.ci/with-server postgres go test -count=1 ./internal/cli -run TestJSONStaysWholeAfterALateFailure
	.ci/with-server postgres go test -count=1 ./test/crash
	.ci/with-server pgbouncer go test -count=1 ./test/behaviour -run 'TestPooler|TestPostgresRole|TestPostgresKeepsOut'
	.ci/with-server pgbouncer go test -count=1 ./test/crash -run 'TestModelByModel$$'

# A statement is slow on Trino, so it gets the short lists. TRINO_TESTS='-timeout 0' runs everything.
TRINO_TESTS ?= -short -timeout 20m
test-trino:
	.ci/with-server trino go test -count=1 -p 1 $(SERVER_PACKAGES) $(TRINO_TESTS)

# The SQL for the platforms to which dvkit does not connect. ONLY takes a pattern for the projects' names.
test-spark: build
	tools=$$(.ci/conda-prefix pyspark=4.1.2 openjdk=17 python-duckdb=1.5.1 python=3.13) && \
	JAVA_HOME=$$tools/lib/jvm $$tools/bin/python .ci/cloud/spark.py '$(CURDIR)/bin/dvkit' '$(ONLY)'

test-bigquery: build
	go build -C .ci/cloud/analyse -o '$(CURDIR)/bin/analyse' .
	tools=$$(.ci/conda-prefix sqlglot=28.10.1 python-duckdb=1.5.1 python=3.13) && \
	PATH='$(CURDIR)/bin':$$PATH $$tools/bin/python .ci/cloud/bigquery.py '$(CURDIR)/bin/dvkit' '$(ONLY)'

# The long run of docs/contributing.md. KILLS is for each engine.
KILLS ?= 100
RESTARTS ?= 20
SEED ?= 1
CRASHES = go test -count=1 -timeout 0 -v ./test/crash -run 'TestKills|TestServerRestarts$$' -kills $(KILLS) -restarts $(RESTARTS) -seed $(SEED)
test-crashes:
	$(CRASHES)
	.ci/with-server postgres $(CRASHES)

# The samples with a process for each model, as an orchestrator runs them.
test-side-by-side:
	.ci/with-server postgres go test -count=1 -timeout 0 -v ./test/crash -run TestSamplesModelByModel -samples

# The simulated lives of docs/contributing.md. They make many small commits, so their files go to memory where that is possible.
LIVES ?= 1000
SERVER_LIVES ?= 100
IN_MEMORY = $(if $(wildcard /dev/shm),TMPDIR=/dev/shm)
LIFE = go test -C test/life -count=1 -timeout 0 -seed $(SEED)
test-lives:
	$(IN_MEMORY) $(LIFE) -lives $(LIVES)
	$(IN_MEMORY) .ci/with-server postgres $(LIFE) -lives $(SERVER_LIVES)

# The benchmark of docs/reference/performance.md. BENCH takes its flags, such as BENCH='-only load -tenfold=false'.
bench: build
	go run ./test/bench $(BENCH)

bench-postgres: build
	POSTGRES_OPTIONS='-c shared_buffers=1GB -c work_mem=256MB' .ci/with-server postgres go run ./test/bench -only postgres,extract,nightly,growth $(BENCH)

# Each checkout has its own cache. A shared one replays another checkout's findings, without their nolint comments once it is gone.
lint:
	go vet ./...
	GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' $(GOLANGCI_LINT) run ./...

install:
	go install ./cmd/dvkit

VERSION ?= $(shell git describe --tags --always --dirty)
DIST ?= dist
dist:
	.ci/dist '$(VERSION)' '$(DIST)'
