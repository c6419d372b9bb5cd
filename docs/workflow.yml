# Copy to .github/workflows/sycl-lint.yml, and name the repository and commit that you take sycl-lint from.
name: sycl-lint
on:
  push:
    branches: [main]
  pull_request:

jobs:
  sycl-lint:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
      actions: read # Only private repositories need this.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Uploads first, and fails afterwards if there are findings.
      - uses: OWNER/sycl-lint@COMMIT
        with:
          paths: .
