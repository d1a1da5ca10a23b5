// Writes, parses and compares JSON: C++ with many templates, for the benchmark to record.
#include <nlohmann/json.hpp>

static int round_trip() {
  nlohmann::json stations;
  for (int index = 0; index < 2000; index++) {
    auto &station = stations["station " + std::to_string(index)];
    station["height"] = index * 1.25;
    station["readings"] = {index, index % 17, nullptr, index % 2 == 0};
  }
  auto copy = nlohmann::json::from_cbor(nlohmann::json::to_cbor(nlohmann::json::parse(stations.dump(2))));
  return nlohmann::json::diff(stations, copy).size();
}

// The argument is the number of rounds.
int main(int count, char **words) {
  int differences = 0;
  for (int round = count > 1 ? std::stoi(words[1]) : 1; round > 0; round--) differences += round_trip();
  return differences;
}
