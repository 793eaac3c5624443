// Builds, prints, parses and queries catalogues with pugixml. Usage: pugixml SEED ROUNDS
#include <pugixml.hpp>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <sstream>
#include <string>

namespace {

std::string word(std::minstd_rand &random) {
  std::string text(3 + random() % 9, ' ');
  for (char &letter : text)
    letter = random() % 50 ? static_cast<char>('a' + random() % 26) : '&';
  return text;
}

std::string catalogue(std::minstd_rand &random, unsigned seed) {
  pugi::xml_document document;
  pugi::xml_node shop = document.append_child("shop");
  for (unsigned i = 0; i < 600 / seed; i++) {
    pugi::xml_node shelf = shop.append_child("shelf");
    shelf.append_attribute("name") = word(random).c_str();
    for (unsigned long left = random() % (40UL * seed); left; left--) {
      pugi::xml_node item = shelf.append_child(random() % (2 + seed) ? "book" : "disc");
      item.append_attribute("price") = random() % 100;
      item.append_attribute("stock") = random() % 4 != 0;
      item.append_child("title").text() = (word(random) + ' ' + word(random)).c_str();
      for (unsigned long tags = random() % 4; tags; tags--)
        item.append_child("tag").text() = word(random).c_str();
    }
  }
  std::ostringstream text;
  document.save(text);
  return text.str();
}

const char *const queries[] = {"count(//book[@price > 50 and @stock = 'true'])",
                               "sum(/shop/shelf/disc/@price)",
                               "count(//title[contains(., 'ab') or starts-with(., 'q')])",
                               "count(//shelf[count(book) > 2 * count(disc)]/*[last()])",
                               "count(//tag[string-length(normalize-space()) > 6]/..)",
                               "count(//disc/following-sibling::book[1] | //book[not(tag)])",
                               "count(//*[translate(substring(title, 1, 1), 'abc', 'x') = 'x'])"};

} // namespace

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  auto seed = static_cast<unsigned>(std::strtoul(argv[1], nullptr, 10));
  std::minstd_rand random(seed);
  double sum = 0;
  for (long round = 6 * std::strtol(argv[2], nullptr, 10); round > 0; round--) {
    pugi::xml_document document;
    if (!document.load_string(catalogue(random, seed).c_str()))
      return 1;
    for (const char *query : queries)
      sum += pugi::xpath_query(query).evaluate_number(document);
  }
  std::printf("%.0f\n", sum);
}
