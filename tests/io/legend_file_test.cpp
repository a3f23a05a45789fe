#include "io/legend_file.h"

#include "io/csv.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

using LegendFile = InTemporaryFolder;

Legend read(const std::string& text) {
  write_text("legend.csv", text);
  return io::read_legend("legend.csv");
}

TEST_F(LegendFile, ReadsTheSameHoweverItWasSaved) {
  const Legend expected{{0, "other", {0xbd, 0xbd, 0xbd}, {"*"}}, {3, "小麦, spring", {0xff, 0xcc, 0}, {"21", "22"}}};
  for (const char* text : {
           "value,name,color,labels\n0,other,#bdbdbd,*\n3,\"小麦, spring\",#ffcc00,21|22\n",
           "\xEF\xBB\xBFValue;Name;Color;Labels\r\n0;other;#BDBDBD;*\r\n;;;\r\n3;小麦, spring;#fc0;21 | 22",
           "My legend\n\nname\tvalue\tlabels\tcolour\tnote\n小麦, spring\t3.0\t21|22\tffcc00\n other "
           "\t0\t*\t#bdbdbd\tx\n",
       }) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(LegendFile, MistakesAreNamed) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "no header row"},
           {"value,name\n", "lists no class"},
           {"value,name\n1,a\nx,b\n", "row 3: the value 'x'"},
           {"value,name\n255,a\n", "0 to 254"},
           {"value,name\n1,a\n1,b\n", "two classes have the value 1"},
           {"value,name,color\n1,a,greenish\n", "#rrggbb"},
           {"value,name,labels\n1,a,5\n2,b,5\n", "list the label '5'"},
           {"value,name,labels\n1,a,5,6\n", "beyond the last column"},
           {"value,name\n1,V\xE5rbyg\n", "not UTF-8"},
       }) {
    EXPECT_THAT(refusal([&, bytes = text] { read(bytes); }), HasSubstr(cause));
  }
}

TEST_F(LegendFile, TablesHoldNoFormulas) {
  io::write_csv("out.csv", {{{"=1+1"}, {"-2.5"}}, 1, [](std::size_t) { return TableRow{"a,\"b\"", "@x"}; }});
  EXPECT_EQ(read_text("out.csv"), "'=1+1,-2.5\n\"a,\"\"b\"\"\",'@x\n");
}

}  // namespace
}  // namespace cropmap::testing
