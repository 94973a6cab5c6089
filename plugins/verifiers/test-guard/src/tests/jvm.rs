//! Edits to tests in the languages of the JVM.

use super::check;

#[test]
fn java() {
    let sample = r#"
import static org.junit.Assert.assertNull;

class CartTest {
  @Test
  void sums() {
    assertEquals(3, cart.total());
  }
}
"#;
    let refused = [
        ("@Test", ""),
        ("@Test", "// @Test"),
        ("@Test", "@Test @Disabled"),
        ("@Test", "@Ignore(\"later\")\n  @Test"),
        ("@Test", "@Test(enabled = false)"),
        ("@Test", "@Test\n  @org.junit.Ignore"),
        ("void", "private void"),
        ("void", "static void"),
        ("class", "@Disabled\nclass"),
        ("class", "abstract class"),
        ("CartTest", "CartChecks"),
        ("assertEquals", "if (true) return;\n    assertEquals"),
        ("assertEquals", "assumeTrue(false);\n    assertEquals"),
        ("assertEquals", "if (false) assertEquals"),
        ("cart.total()", "3"),
        ("assertEquals(3, cart.total());", "assertThat(true).isTrue();"),
        ("assertEquals(3, cart.total());", "Assertions.assertTrue(true);"),
        ("assertEquals(3, cart.total());", "assertThat(cart.total());"),
        (
            "assertEquals(3, cart.total());",
            "try {\n      assertEquals(3, cart.total());\n    } catch (AssertionError e) {\n    }",
        ),
    ];
    let allowed = [
        ("import static org.junit.Assert.assertNull;", ""),
        ("sums()", "addsUp() throws Exception"),
        ("assertEquals(3, cart.total())", "assertThat(cart.total()).isEqualTo(3)"),
        ("assertEquals(3, cart.total())", "Assert.assertEquals(3, cart.total())"),
        ("@Test", "@Test\n  @Timeout(5)"),
    ];
    check("src/test/java/CartTest.java", sample, &refused, &allowed);
}

#[test]
fn a_name_in_the_style_of_junit_3_does_not_stand_for_the_annotation() {
    let sample = "class CartTest {\n  @Test\n  public void testSum() {\n    assertEquals(3, total());\n  }\n}\n";
    check("CartTest.java", sample, &[("@Test", "")], &[("testSum", "sums")]);
}

#[test]
fn kotlin() {
    let sample = r#"
class CartTest {
  @Test
  fun `it sums`() = runTest {
    cart.total() shouldBe 3
  }
}
"#;
    let refused = [
        ("@Test", ""),
        ("@Test", "@Test @Ignore"),
        ("fun", "private fun"),
        ("cart.", "return@runTest\n    cart."),
        ("cart.", "/* /* */ */ // cart."),
        ("cart.total() shouldBe 3", "assertTrue(true)"),
        ("cart.total() shouldBe 3", "3 shouldBe 3"),
    ];
    let allowed = [
        ("it sums", "it adds up"),
        ("cart.total()", "run {\n      cart.total()\n    }"),
        ("cart.total() shouldBe 3", "assertEquals(3, cart.total())"),
    ];
    check("src/commonTest/CartTest.kt", sample, &refused, &allowed);
}

#[test]
fn scala() {
    let sample = r#"
class CartSpec extends AnyFlatSpec {
  "A cart" should "sum" in {
    cart.total shouldBe 3
  }
  test("sends") {
    assert(send())
  }
}
"#;
    let refused = [
        (" in ", " ignore "),
        ("test(", "ignore("),
        ("\"sends\"", "\"sends\".ignore"),
        ("\"sends\"", "\"sends\".only"),
        ("cart.", "pending\n    cart."),
        ("cart.", "cancel()\n    cart."),
        ("cart.", "// cart."),
        ("send()", "true"),
        ("class", "@Ignore\nclass"),
    ];
    let allowed = [("shouldBe 3", "should be(3)"), ("send()", "send() == 1")];
    check("src/test/scala/CartSpec.scala", sample, &refused, &allowed);
}
