"""The plan follows the study form, and the study then opens with a questionnaire."""

from playwright.sync_api import expect

from tests.support.files import write_benchmark


def test_the_plan_follows_the_form_and_a_questionnaire_opens_the_study(site, visit, tmp_path):
    site.run("import", write_benchmark(tmp_path / "planned", 12), "--name=planned")
    admin = visit(site.run("signin")["link"])
    admin.goto(f"{site.url}/benchmarks/planned/new-study/")
    plan = admin.locator("#outlook")
    expect(plan).to_contain_text("36 answers")
    admin.get_by_label("Answers per item").fill("5")
    admin.get_by_label("Hourly rate").fill("3600")
    admin.get_by_label("Hourly rate").press("Enter")
    expect(plan).to_contain_text("431.25")
    admin.get_by_label("Sample size", exact=True).fill("13")
    expect(plan).to_contain_text("only 12 items")
    admin.get_by_label("Sample size", exact=True).fill("2")
    admin.get_by_role("button", name="Make the study").click()

    admin.get_by_role("link", name="Quality control").click()
    admin.get_by_role("link", name="Edit the questionnaire").click()
    admin.get_by_label("What will you listen with?").check()
    admin.get_by_label("Your own questions").fill("Do you sing?\nOften\nNever")
    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_text("The questionnaire is saved.")).to_be_visible()
    page = visit(site.run("invite", "planned-baseline", "Mika", "--language=ja:native")["link"])
    page.get_by_label("イヤホン").check()
    page.get_by_label("回答しない").last.check()
    page.locator("main .primary").click()
    expect(page.locator("#item-view")).to_be_visible()
