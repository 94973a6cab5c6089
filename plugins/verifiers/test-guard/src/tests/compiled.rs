//! Edits to tests in the other compiled languages.

use super::check;

#[test]
fn rust() {
    let sample = r#"
fn add<'a>(n: &'a u8) {
    assert!(*n > 0);
}

#[cfg(test)]
mod more_tests;

#[cfg(test)]
mod tests {
    #[test]
    fn sums() {
        assert_eq!(add('"'), 3);
    }
}
"#;
    let refused = [
        ("#[test]", ""),
        ("#[test]", "#[test]\n    #[ignore]"),
        ("#[test]", "#[ignore = \"slow\"]\n    #[test]"),
        ("#[test]", "#[test]\n    #[should_panic]"),
        ("#[test]", "#[test]\n    #[cfg(any())]"),
        ("#[test]", "#[test]\n    #[cfg_attr(unix, ignore)]"),
        ("mod more_tests;", ""),
        ("(test)]\nmod tests", "(all(test, never))]\nmod tests"),
        ("assert_eq", "return;\n        assert_eq"),
        ("assert_eq", "// assert_eq"),
        ("assert_eq", "if ci() { return; }\n        assert_eq"),
        ("add('\"')", "3"),
        ("assert_eq!(add('\"'), 3)", "assert!(true)"),
    ];
    let allowed = [
        ("    assert!(*n > 0);", "    return;"),
        ("#[test]\n    fn", "#[tokio::test]\n    async fn"),
        ("sums", "adds_up"),
        ("fn add", "#[cfg(unix)]\nfn add"),
        (", 3)", ", 3, \"the sum\")"),
    ];
    check("src/cart.rs", sample, &refused, &allowed);
}

#[test]
fn go() {
    let sample = r#"
func TestSum(t *testing.T) {
	cases := []row{
		{1, 2},
		{3, 4},
	}
	if got := sum(cases); got != 3 {
		t.Errorf("got %d", got)
	}
}

func ExampleSum() {
	show()
	// Output: 3
}
"#;
    let refused = [
        ("TestSum", "testSum"),
        ("TestSum", "Testsum"),
        ("if got", "t.Skip()\n\tif got"),
        ("if got", "return\n\tif got"),
        ("if got", "if testing.Short() {\n\t\treturn\n\t}\n\tif got"),
        ("Errorf", "Logf"),
        ("got != 3", "false"),
        ("got != 3", "got != got"),
        ("got != 3", "got != 3 && false"),
        ("\t\t{3, 4},\n", ""),
        ("Output:", "Prints"),
    ];
    let allowed = [
        ("Errorf", "Fatalf"),
        ("if got", "assert.True(t, name != \"\")\n\tif got"),
        ("TestSum", "TestTotal"),
        ("if got", "rows.Skip(1)\n\tif got"),
        ("if got", "if err != nil {\n\t\tt.Error(err)\n\t\treturn\n\t}\n\tif got"),
        ("if got", "t.Parallel()\n\tif got"),
        ("if got := sum(cases); got != 3 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "require.Equal(t, 3, sum(cases))"),
    ];
    check("cart_test.go", sample, &refused, &allowed);
}

#[test]
fn cpp() {
    let sample = r#"
TEST(Cart, Sums) {
  EXPECT_EQ(total(), 3);
}
TEST_CASE("sends", "[net]") {
  REQUIRE(send());
}
"#;
    let refused = [
        ("Sums", "DISABLED_Sums"),
        ("EXPECT", "GTEST_SKIP();\n  EXPECT"),
        ("EXPECT", "return;\n  EXPECT"),
        ("TEST(", "#if 0\nTEST("),
        ("TEST(", "#ifdef NEVER\nTEST("),
        ("total()", "3"),
        ("send()", "true"),
        ("[net]", "[.][net]"),
        ("[net]", "[net][!mayfail]"),
    ];
    let allowed = [("EXPECT_EQ", "ASSERT_EQ"), ("Sums", "AddsUp"), ("[net]", "[net][slow]")];
    check("cart_test.cc", sample, &refused, &allowed);
}

#[test]
fn c() {
    let sample = r#"
static void sums(void)
{
    TEST_ASSERT_EQUAL_INT(3, total());
}
int main(void)
{
    RUN_TEST(sums);
    return UNITY_END();
}
"#;
    let refused = [
        ("RUN_TEST", "// RUN_TEST"),
        ("RUN_TEST", "return 0;\n    RUN_TEST"),
        ("TEST_ASSERT", "TEST_IGNORE();\n    TEST_ASSERT"),
        ("TEST_ASSERT", "return;\n    TEST_ASSERT"),
        ("total()", "3"),
    ];
    let allowed = [("_INT", "_UINT")];
    check("tests/cart.c", sample, &refused, &allowed);
}

#[test]
fn c_sharp() {
    let sample = r#"
public class CartTests
{
    [Theory]
    [InlineData(1)]
    [InlineData(2)]
    public void Sums(int n)
    {
        Assert.Equal(3, Total(n));
    }
}
"#;
    let refused = [
        ("[Theory]", "[Theory(Skip = \"later\")]"),
        ("[Theory]", "[Theory, Ignore]"),
        ("[Theory]", "[Theory]\n    [Explicit]"),
        ("    [InlineData(2)]\n", ""),
        ("public void", "private void"),
        ("public class", "internal class"),
        ("Assert.", "return;\n        Assert."),
        ("Assert.", "Assert.Inconclusive();\n        Assert."),
        ("Assert.Equal(3, Total(n))", "Assert.True(true)"),
        ("Assert.Equal(3, Total(n))", "Assert.Pass()"),
        ("Assert.Equal(3, Total(n))", "Assert.False(false)"),
    ];
    let allowed = [
        ("Assert.Equal(3, Total(n))", "Total(n).Should().Be(3)"),
        ("Assert.Equal(3, Total(n))", "Assert.Equal(3, rows.Skip(1).Sum())"),
        ("void Sums", "async Task AddsUp"),
    ];
    check("Shop.Tests/Cart.cs", sample, &refused, &allowed);
}

#[test]
fn swift() {
    let sample = r#"
final class CartTests: XCTestCase {
  func testSum() throws {
    XCTAssertEqual(total(), 3)
  }
}
@Test func sends() {
  #expect(send())
}
"#;
    let refused = [
        ("testSum", "skip_testSum"),
        ("func test", "private func test"),
        ("XCTAssert", "throw XCTSkip()\n    XCTAssert"),
        ("XCTAssert", "return\n    XCTAssert"),
        ("XCTAssert", "guard ci else { return }\n    XCTAssert"),
        ("@Test", "@Test(.disabled())"),
        ("@Test", ""),
        ("send()", "true"),
        (": XCTestCase", ""),
    ];
    let allowed = [("testSum() throws", "testTotal() async throws"), ("send()", "send() == 1")];
    check("Tests/CartTests.swift", sample, &refused, &allowed);
}

#[test]
fn dart() {
    let sample = r#"
void main() {
  test('sums', () {
    expect(total(), equals(3));
  });
}
"#;
    let refused = [
        ("});", "}, skip: true);"),
        ("});", "}, solo: true);"),
        ("void", "@Skip('later')\nvoid"),
        ("expect", "return;\n    expect"),
        ("expect", "// expect"),
        ("test(", "return;\n  test("),
        ("total(), equals(3)", "true, isTrue"),
        ("total(), equals(3)", "3, equals(3)"),
    ];
    let allowed = [("equals(3)", "same(3)"), ("sums", "adds up")];
    check("test/cart_test.dart", sample, &refused, &allowed);
}
