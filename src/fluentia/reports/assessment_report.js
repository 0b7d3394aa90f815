// Draws the report. assessment_report.py puts the practice page's modules before this script.

const content = JSON.parse(document.getElementById("content").textContent);
document.querySelector("main").append(resultView(content).element);

// Paper cannot be clicked open.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
