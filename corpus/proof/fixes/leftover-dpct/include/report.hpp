// Counts on the headers that the file which includes it has.
inline std::string describe(const std::map<std::string, double> &figures) {
  std::ostringstream text;
  for (const auto &[name, value] : figures) text << name << ' ' << value << ", ";
  return text.str();
}
