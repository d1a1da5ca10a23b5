// A small program that is busy for seconds: it builds, sorts, prints and parses records.
"use strict";

function records(count, seed) {
  return Array.from({ length: count }, (_, id) => {
    seed = (seed * 48271) % 2147483647;
    return { id, name: seed.toString(36), score: seed % 1000 };
  });
}

function summary(all) {
  const sums = new Map();
  for (const { name, score } of all) sums.set(name[1], (sums.get(name[1]) ?? 0) + score);
  return [...sums].sort(([, a], [, b]) => b - a)[0];
}

for (let round = 1; round <= 120; round++) {
  const sorted = records(10000, round).sort((a, b) => a.name.localeCompare(b.name));
  console.log(summary(JSON.parse(JSON.stringify(sorted))));
}
