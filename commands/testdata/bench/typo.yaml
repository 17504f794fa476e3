programs:
  - sources: a.ll
    expect: a.out
