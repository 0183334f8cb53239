region_needs = [wire, h3]
region = declare_dependency(
  dependencies: region_needs,
  link_with: static_library('region', files('region.c'), dependencies: region_needs))
