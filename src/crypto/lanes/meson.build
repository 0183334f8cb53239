lanes_needs = [base, sodium, libcrypto]
lanes = declare_dependency(
  dependencies: lanes_needs,
  link_with: static_library('lanes', files('lanes.c'), dependencies: lanes_needs))
