import assert from "node:assert/strict";
import test from "node:test";
import { createToolCallStep, createRawClient } from "../support/index.mjs";
import { say, THREAD } from "./chat.mjs";
import { enterProject, FACTS, NOTE, NOTES, openKnowledge, projectHome, queueing } from "./tasks.mjs";
import { openWindow } from "./window.mjs";

const file = (id) => `.postern/knowledge/${id}.md`;

test("knowledge", async (t) => {
  const { home, project, model, here, runTask } = await projectHome(t);
  const window = await openWindow(home);

  await t.test("notes need a workspace, and trust in it", async () => {
    await openKnowledge(window);
    await window.sees("Notes belong to a workspace");
    await enterProject(window);
    await window.click("Review and trust");
    await window.click("Trust");
    await window.sees("No notes yet");
  });

  await t.test("a note proposed in a chat is applied, shown, and opened to clients", async () => {
    const note = { title: "Release days", text: "We release on **Tuesdays**.", type: "convention" };
    model.rescript([createToolCallStep("proposals_create_note", note), "I have proposed a note."]);
    await window.click("Chat");
    await say(window, "remember when we release");
    await window.sees("I have proposed a note.", THREAD);
    await window.click("Apply");
    await window.sees("Applied", THREAD);
    await openKnowledge(window);
    await window.sees("Release days convention", NOTES);
    await window.sees("Tuesdays", `${NOTE} strong`);

    await window.click("Let them read notes");
    await window.seesNo("cannot read the notes");
    const client = await createRawClient(home, here);
    assert.match(await client.text("knowledge_search", { query: "tuesdays" }), /Release days/);
  });

  await t.test("an editor's change appears at once, and a stale save loses neither text", async () => {
    project.write(file("ports"), "# Ports\n\nUse 8080.\n");
    project.write(file("broken"), "---\npinned: perhaps\n---\n");
    await window.sees("1 file cannot be read");
    await window.click("Ports", "[role=option]");
    await window.sees("Use 8080.", NOTE);
    await window.click("Edit");
    await window.fill("Text", "Use *9090*.");
    project.write(file("ports"), "# Ports\n\nUse 7070.\n");
    await window.sees("The file changed while you were editing");
    await window.click("Save");
    await window.click("What the file says now");
    await window.sees("Use 7070.", "[role=alert]");
    assert.equal(await window.field("Text"), "Use *9090*.");
    assert.match(project.read(file("ports")), /7070/);
    await window.click("Preview");
    await window.sees("9090", "[aria-label=Preview] em");
    await window.click("Replace it with mine");
    await window.sees("Use 9090.", NOTE);

    await window.click("Pin");
    await window.sees(/^Ports fact Pinned/, NOTES);
    await window.click("Retire");
    await window.sees(/Ports fact Retired$/, NOTES);
    await window.click("Undo");
    await window.sees(/^Ports fact Pinned/, NOTES);
    await window.fill("Search notes", "tuesdays");
    await window.sees(/^Release days convention$/, NOTES);
  });

  await t.test("a pinned note from an editor waits for review", async () => {
    const client = await createRawClient(home, here);
    project.write(file("deploy"), "---\npinned: true\n---\n# Deploy\n\nRun make ship.\n");
    await window.sees("1 pinned note changed outside Postern");
    await window.check("notes-unreviewed");
    assert.doesNotMatch(await client.text("knowledge_pinned"), /make ship/);

    await window.click("Review and trust");
    await window.sees("Run make ship.", "dialog");
    await window.check("trust-notes");
    await window.click("Trust the change");
    await window.seesNo("changed outside Postern");
    assert.match(await client.text("knowledge_pinned"), /make ship/);
  });

  await t.test("a queued fact is dismissed, brought back and made a note", async () => {
    const facts = ["The tests need Docker.", "Builds are slow."];
    await runTask({ title: "Look around" }, [queueing(facts), queueing([], [2]), "Queued."]);
    await window.click("Queued facts");
    await window.sees("Builds are slow. Stale", FACTS);
    await window.click("Dismiss", "[aria-label='Fact: Builds are slow'] button");
    await window.click("Undo");
    await window.click("Make a note", "[aria-label='Fact: The tests need Docker'] button");
    await window.click("Save");
    await window.sees("the-tests-need-docker.md", NOTE);
    await window.click("Queued facts");
    await window.sees(/^Builds are slow/, FACTS);
  });
});
