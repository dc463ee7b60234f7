#include "reports/support/text.h"

#include <gmock/gmock.h>

#include "reports/support/csv.h"
#include "reports/support/encoding.h"

namespace reports {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, IsDecodedFromEveryUsualEncoding) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFé"), "é");
  EXPECT_EQ(decode_text("\xFF\xFE\xE9\0\xAC\x20"s), "é€");
  EXPECT_EQ(decode_text("\xFE\xFF\0\xE9"s), "é");
  EXPECT_EQ(decode_text("{\0}\0"s), "{}");
  EXPECT_EQ(decode_text("\0{\0}"s), "{}");
  EXPECT_EQ(decode_text("\xE9\x80"), "é€");
  EXPECT_EQ(decode_text(""), "");
}

TEST(Text, OneCharacterIsEnoughToTellUtf8FromWindows1252) {
  EXPECT_EQ(decode_text("type;nom;prix\nother;Boîtier;99\n"), "type;nom;prix\nother;Boîtier;99\n");
  EXPECT_EQ(decode_text("type;nom;prix\nother;Bo\xEEtier;99\n"), "type;nom;prix\nother;Boîtier;99\n");
  EXPECT_EQ(decode_text("a\xF1o,750 \x80"), "año,750 €");
  EXPECT_EQ(decode_text("🚀 750 €"), "🚀 750 €");
  const std::string long_start(200'000, 'a');
  EXPECT_EQ(decode_text(long_start + "é"), long_start + "é");
  EXPECT_EQ(decode_text(long_start + "\xE9"), long_start + "é");
}

TEST(Text, AStrayByteInUtf8IsReplacedAlone) {
  EXPECT_EQ(decode_text("2× RTX,750 €\nCPU,480 €\nPSU,190 €\nL\xFCster,25"),
            "2× RTX,750 €\nCPU,480 €\nPSU,190 €\nL\uFFFDster,25");
}

TEST(Text, IsValidUtf8WhateverTheBytes) {
  EXPECT_EQ(decode_text("\xE9 \x81 \x80"), "é \uFFFD €");
  EXPECT_TRUE(is_utf8(decode_text("\xFF\xFE\0\xDCx\0"s)));
  EXPECT_TRUE(is_utf8(decode_text("€€€€€€€ \xF4\x90\x80\x80 \xED\xA0\x80 \xE2\x82")));
  EXPECT_FALSE(is_utf8("\xE2\x82"));
  EXPECT_EQ(decode_text(std::string(5000, '\x80')).size(), 15000);
}

TEST(Text, CannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B\xFF é"), "a [2J  ? é");
  // NOLINTNEXTLINE(misc-misleading-bidirectional): the override is what is tested
  EXPECT_EQ(printable("a\u202Eb\u2028c"), "a b c");
}

TEST(Text, HasTheWidthThatATerminalGivesIt) {
  EXPECT_EQ(display_width("e\u0301±"), 2);
  EXPECT_EQ(display_width("实验🚀"), 6);
}

TEST(Text, SpacesFromWebPagesBecomePlain) {
  EXPECT_EQ(with_plain_spaces("1\u00A0a\u202Fb\u2009c\u200Bé"), "1 a b c é");
}

std::vector<CsvRow> rows_of(CsvReader& reader) {
  std::vector<CsvRow> rows;
  while (const auto row = reader.next()) rows.push_back(*row);
  return rows;
}

TEST(Csv, CountsRowsAlikeUnderEveryLineEnd) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string text = replace_all("a;b|||\"c;\"\"d\"\"\";27\" screen|e", "|", end);
    CsvReader reader(text, ';');
    EXPECT_THAT(rows_of(reader),
                ElementsAre(CsvRow{"a", "b"}, CsvRow{}, CsvRow{}, CsvRow{"c;\"d\"", "27\" screen"}, CsvRow{"e"}));
    EXPECT_EQ(reader.problem(), "");
  }
}

TEST(Csv, AStrayQuoteIsNamedAndSwallowsNoRow) {
  for (const char* text : {"a\n\"Founders\" RTX,1\n\"Ryzen\",1\n", "a\n\"open,1\nb,2\n"}) {
    CsvReader reader(text, ',');
    EXPECT_THAT(rows_of(reader), ElementsAre(CsvRow{"a"}));
    EXPECT_THAT(reader.problem(), HasSubstr("quote"));
    EXPECT_EQ(reader.row_number(), 2);
  }
}

}  // namespace
}  // namespace reports
