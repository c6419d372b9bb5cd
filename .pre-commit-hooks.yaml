- id: sycl-lint
  name: sycl-lint
  description: Finds the faults that a CUDA to SYCL migration leaves behind
  entry: sycl-lint --force-exclude --named-only
  language: rust
  # Every suffix that sycl-lint reads; pre-commit's `c++` type lacks several.
  files: '(?i)\.(cpp|cc|cxx|c\+\+|cp|c|sycl|cu|hip|h|hpp|hh|hxx|h\+\+|cuh|inl|inc|ipp|tpp|tcc|txx|def)$'
  # It has threads of its own, and links the files of one run.
  require_serial: true
