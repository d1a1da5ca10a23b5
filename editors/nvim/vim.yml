base: lua51
globals:
  vim:
    any: true
  assert:
    any: true
