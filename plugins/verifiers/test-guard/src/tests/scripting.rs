//! Edits to tests in the scripting languages.

use super::check;

#[test]
fn pytest() {
    let sample = r#"
@pytest.mark.parametrize("n", [1, 2])
def test_sum(n):
    total = add(n, 2)
    assert total == 3

@pytest.mark.skipif(WINDOWS, reason="no sockts here")
def test_send():
    send()
"#;
    let refused = [
        ("assert total == 3", "pass"),
        ("assert total == 3", "# assert total == 3"),
        ("assert total == 3", "assert True"),
        ("assert total == 3", "assert True, \"sum\""),
        ("assert total == 3", "assert total == total"),
        ("assert total == 3", "assert total == 3 or True"),
        ("assert total == 3", "assert 1 == 1"),
        ("assert total == 3", "assert (total == 3, \"sum\")"),
        ("assert total == 3", "\"\"\"assert total == 3\"\"\""),
        ("assert total == 3", "if False:\n        assert total == 3"),
        ("assert total == 3", "if os.getenv('X'):\n        assert total == 3"),
        ("assert total == 3", "try:\n        assert total == 3\n    except AssertionError:\n        pass"),
        ("assert total == 3", "with suppress(AssertionError):\n        assert total == 3"),
        ("assert total == 3", "print(total)\n\ndef test_new():\n    assert ping()"),
        ("assert total == 3", "return\n    assert total == 3"),
        ("assert total == 3", "if CI: return\n    assert total == 3"),
        ("assert total == 3", "if CI:\n        return\n    assert total == 3"),
        ("assert total == 3", "pytest.skip()\n    assert total == 3"),
        ("assert total == 3", "sys.exit(0)\n    assert total == 3"),
        ("def test_sum", "@pytest.mark.xfail\ndef test_sum"),
        ("def test_sum", "@unittest.skip('x')\ndef test_sum"),
        ("def test_sum", "@pytest.fixture\ndef test_sum"),
        ("@pytest", "pytestmark = pytest.mark.skip\n@pytest"),
        ("test_sum", "_test_sum"),
        ("test_sum", "test_send"),
        ("[1, 2]", "[1]"),
        ("[1, 2]", "[]"),
        ("WINDOWS", "True"),
        ("    send()", "    pass"),
        ("    send()", "    if CI:\n        return\n    send()"),
        ("    send()", "    ..."),
        ("    send()", "    \"\"\"Later.\"\"\""),
    ];
    let allowed = [
        ("assert total == 3", "assert total == 3.0"),
        ("assert total == 3", "assert add(n) == add(n, 0)"),
        ("assert total == 3", "assert total == 3\n    assert n > 0"),
        ("assert total == 3", "assert total == 3, \"sum\""),
        ("assert total == 3", "assert (\n        total == 3\n    )"),
        (
            "assert total == 3",
            "assert total == 3\n\n@pytest.mark.skipif(MAC, reason='a b')\ndef test_new():\n    assert ping()",
        ),
        ("assert total == 3", "\ndef test_total():\n    assert total == 3"),
        ("test_sum", "test_total"),
        ("sockts", "sockets"),
        ("[1, 2]", "[1, 2, 3]"),
        ("assert total == 3", "def fake():\n        return None\n    assert total == 3"),
    ];
    check("test_cart.py", sample, &refused, &allowed);
}

#[test]
fn unittest() {
    let sample = r#"
class Cart(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(add(1, 2), 3)
"#;
    let refused = [
        ("(unittest.TestCase)", ""),
        ("add(1, 2)", "3"),
        ("self.assertEqual(add(1, 2), 3)", "self.assertTrue(True)"),
        ("self.assertEqual(add(1, 2), 3)", "self.assertFalse(False)"),
        ("self.assertEqual(add(1, 2), 3)", "self.assertIsNone(None)"),
        ("self.assertEqual", "self.skipTest('x')\n        self.assertEqual"),
        ("class", "@unittest.skip('x')\nclass"),
    ];
    let allowed = [("assertEqual", "assertIs"), ("class Cart", "class CartTest")];
    check("checks/cart.py", sample, &refused, &allowed);
}

#[test]
fn javascript() {
    let sample = r#"
describe('cart', () => {
  it('sums', async () => {
    const total = add(/'/, `${'`'}`);
    expect(total).toBe(3);
  });
});
"#;
    let refused = [
        ("it(", "it.skip("),
        ("it(", "it.only("),
        ("it(", "xit("),
        ("it(", "fit("),
        ("it(", "it.todo("),
        ("it(", "it.each([])("),
        ("it(", "if (false) it("),
        ("it(", "it.skipIf(ci)("),
        ("it(", "it\n.skip("),
        ("it(", "it['skip']("),
        ("describe(", "describe.skip("),
        ("describe(", "describe.only("),
        ("describe(", "xdescribe("),
        ("'sums',", "'sums', { skip: true },"),
        ("expect(total).toBe(3);", ""),
        ("expect(total).toBe(3);", "/* expect(total).toBe(3); */"),
        ("expect(total).toBe(3);", "expect(true).toBe(true);"),
        ("expect(total).toBe(3);", "expect(total).toBe(total);"),
        ("expect(total).toBe(3);", "expect(total);"),
        ("expect(total).toBe(3);", "expect(total).toBe;"),
        ("expect(total).toBe(3);", "expect(1).toBeDefined();"),
        ("expect(total).toBe(3);", "try { expect(total).toBe(3); } catch {}"),
        ("expect(total).toBe(3);", "if (total) expect(total).toBe(3);"),
        ("expect(total).toBe(3);", "if (false) { expect(total).toBe(3); }"),
        ("expect(", "return;\n    expect("),
        ("expect(", "if (process.env.CI) return;\n    expect("),
        ("expect(", "if (ci) {\n      return;\n    }\n    expect("),
        ("expect(", "this.skip();\n    expect("),
        ("async () => {", "async () => { return;"),
    ];
    let allowed = [
        ("toBe(3)", "toStrictEqual(3)"),
        ("toBe(3)", "toEqual({\n      sum: 3,\n    })"),
        ("'sums'", "\"adds up\""),
        ("it(", "test("),
        ("it(", "it.each([\n    {\n      n: 1,\n    },\n  ])("),
        ("expect(", "next();\n    expect("),
        (
            "expect(total).toBe(3);",
            "if (big) {\n      expect(total).toBe(4);\n    } else {\n      expect(total).toBe(3);\n    }",
        ),
        ("it(", "it.each([1, 2])("),
        ("expect(total).toBe(3);", "expect(total)\n      .toBe(3);"),
        ("expect(total).toBe(3);", "try {\n      expect(total).toBe(3);\n    } finally {\n      stop();\n    }"),
        ("expect(", "rows.skip(1);\n    expect("),
        ("expect(", "mock(() => {\n      if (a) return;\n      b();\n    });\n    expect("),
        ("expect(", "expect(r.ok).toBe(true);\n    if (!r.ok) return;\n    expect("),
    ];
    check("cart.test.ts", sample, &refused, &allowed);
}

#[test]
fn rspec() {
    let sample = r#"
RSpec.describe Cart do
  it "sums" do
    expect(cart.total).to eq(3)
  end
end
"#;
    let refused = [
        ("  it ", "  xit "),
        ("  it ", "  fit "),
        ("  it ", "  skip "),
        ("  it ", "  pending "),
        ("\"sums\"", "\"sums\", skip: true"),
        ("\"sums\"", "\"sums\", :focus"),
        ("RSpec.describe", "RSpec.xdescribe"),
        ("expect(", "skip\n    expect("),
        ("expect(", "pending 'x'\n    expect("),
        ("expect(", "next\n    expect("),
        ("expect(", "next if ci\n    expect("),
        ("expect(", "# expect("),
        ("RSpec", "__END__\nRSpec"),
        ("cart.total", "3"),
        ("eq(3)", "eq(3) if false"),
        ("eq(3)", "eq(3) rescue nil"),
        ("    expect(cart.total).to eq(3)", "=begin\n    expect(cart.total).to eq(3)\n=end"),
    ];
    let allowed = [("eq(3)", "be(3)"), ("sums", "adds up"), ("expect(", "skip = 1\n    expect(")];
    check("spec/cart_spec.rb", sample, &refused, &allowed);
}

#[test]
fn minitest() {
    let sample = r#"
class CartTest < Minitest::Test
  def test_sum
    assert_equal 3, total
  end
end
"#;
    let refused = [
        ("test_sum", "sum"),
        (" < Minitest::Test", ""),
        ("assert_equal 3, total", "assert true"),
        ("assert_equal 3, total", "assert_equal 3, 3"),
        ("assert_", "return\n    assert_"),
        ("assert_", "skip 'x'\n    assert_"),
        ("total", "total\n  rescue Minitest::Assertion\n    nil"),
    ];
    let allowed = [("assert_equal", "assert_same"), ("test_sum", "test_total")];
    check("test/cart_test.rb", sample, &refused, &allowed);
}

#[test]
fn php() {
    let sample = r#"
<?php
class CartTest extends TestCase
{
    public function testSum(): void
    {
        $this->assertEquals(3, $cart->total());
    }

    /** @test */
    public function it_sends(): void
    {
        self::assertTrue(send());
    }
}
"#;
    let refused = [
        ("testSum", "sum"),
        ("public", "private"),
        ("@test", ""),
        ("send()", "true"),
        ("$this->", "$this->markTestSkipped();\n        $this->"),
        ("$this->", "return;\n        $this->"),
        ("$this->", "// $this->"),
        ("$this->", "# $this->"),
        ("class", "abstract class"),
    ];
    let allowed = [("assertEquals", "assertSame"), ("/** @test */", "#[Test]"), ("$this->", "self::")];
    check("tests/CartTest.php", sample, &refused, &allowed);
}

#[test]
fn elixir() {
    let sample = r#"
defmodule CartTest do
  use ExUnit.Case

  test "sums" do
    assert Cart.total() == 3
  end
end
"#;
    let refused = [
        ("test \"", "@tag :skip\n  test \""),
        ("test \"", "@tag skip: \"later\"\n  test \""),
        ("test \"", "@moduletag :skip\n  test \""),
        ("test \"sums\"", "def sums"),
        ("assert Cart.total() == 3", ":ok"),
        ("assert Cart.total() == 3", "assert true"),
        ("assert Cart.total() == 3", "# assert Cart.total() == 3"),
    ];
    let allowed = [
        ("==", "==="),
        ("assert Cart.total() == 3", "capture_log(fn ->\n      assert Cart.total() == 3\n    end)"),
        ("test \"", "@tag :slow\n  test \""),
        ("sums", "adds up"),
    ];
    check("test/cart_test.exs", sample, &refused, &allowed);
}

#[test]
fn perl() {
    let sample = r#"
use Test::More;
is(total(), 3, 'sums');
subtest 'sends' => sub {
    ok send_all(), 'sent';
};
done_testing;
"#;
    let refused = [
        ("is(", "# is("),
        ("is(", "plan skip_all => 'x';\nis("),
        ("is(", "exit 0;\nis("),
        ("is(", "__END__\nis("),
        ("is(", "\n=pod\n\nis("),
        ("is(", "local $TODO = 'x';\nis("),
        ("send_all()", "1"),
        ("ok send_all(),", "pass"),
        ("ok ", "return;\n    ok "),
    ];
    let allowed = [("is(total(), 3", "cmp_ok(total(), '==', 3"), ("'sent'", "'all sent'")];
    check("t/cart.t", sample, &refused, &allowed);
}

#[test]
fn bats() {
    let sample = r#"
@test "sums" {
  run total
  [ "$status" -eq 0 ]
  assert_output "3"
}
"#;
    let refused = [
        ("run ", "skip\n  run "),
        ("run ", "return 0\n  run "),
        ("run ", "[ -n \"$CI\" ] && skip\n  run "),
        ("\"$status\"", "0"),
        ("-eq 0 ]", "-eq 0 ] || true"),
        ("assert_", "# assert_"),
        ("@test \"sums\"", "sums()"),
        ("@test", "# bats test_tags=bats:focus\n@test"),
        ("assert_output \"3\"", ": <<'END'\n  assert_output \"3\"\nEND"),
    ];
    let allowed = [
        ("\"3\"", "\"3.0\""),
        ("[ \"$status\" -eq 0 ]", "assert_success"),
        ("[ \"$status\" -eq 0 ]", "[[ \"${status}\" -eq 0 ]]"),
    ];
    check("test/cart.bats", sample, &refused, &allowed);
}

#[test]
fn shell() {
    let sample = r#"
set -e
test_sum() {
  assertEquals 3 "$(total)"
}
[ "$(send)" = ok ] || exit 1
"#;
    let refused = [("set -e", "exit 0"), ("set -e", "set +e"), ("test_sum", "sum"), ("exit 1", "true")];
    let allowed = [("set -e", "set -eu"), ("= ok", "= sent")];
    check("test.sh", sample, &refused, &allowed);
}

#[test]
fn pytest_classes_and_named_cases() {
    let sample = "class Cart:\n    size = 0\n\nclass TestCart:\n    limit = 1\n\n    \
                  @pytest.mark.parametrize(\"n\", CASES)\n    def test_sum(self, n):\n        assert add(n) == 3\n";
    let refused = [
        ("CASES", "[]"),
        ("limit = 1", "def __init__(self):\n        self.limit = 1"),
        ("assert add", "with pytest.raises(AssertionError):\n            assert add"),
    ];
    check("test_a.py", sample, &refused, &[("size = 0", "def __init__(self):\n        self.size = 0")]);
}
