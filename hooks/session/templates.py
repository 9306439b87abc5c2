"""Renders EJS templates in the turn's interpreter, each with a dispatch's limits."""

from django.utils.translation import gettext as _

from hooks.api.effects import TEMPLATE
from hooks.api.host import Rendered, Template, TemplateContext
from hooks.api.trace import TemplateStep
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value, measure
from hooks.base.paths import Write
from hooks.sandbox.interpreter import Interpreter, LimitExceeded, Request
from hooks.sandbox.protocol import ActivationCall, ChatCall, Question, WorkerReport, WriteCall
from hooks.session.collector import Collector
from hooks.session.runtime import Runtime

MAX_CALLS_OF_A_KIND = 500


class TemplateRun:
    def __init__(self, runtime: Runtime, context: TemplateContext) -> None:
        self.runtime = runtime
        self.context = context
        self.rendered = Rendered([], dict(context.chat_variables))
        # The interpreter that has been given the context.
        self.has_context: Interpreter | None = None

    async def render(self, template: Template) -> str | None:
        runtime, interpreter = self.runtime, await self.runtime.ready()
        collector = Collector(runtime.trace, template.name, TEMPLATE, runtime.variables, runtime.allowed_in(TEMPLATE))
        try:
            if self.has_context is not interpreter:
                await runtime.ask(self.context_request())
                self.has_context = interpreter
            report = await runtime.ask(self.render_request(template, collector.remaining), answer=self.answer)
        except LimitExceeded as exceeded:
            collector.add(TemplateStep(*exceeded.for_trace()))
            message = _("The template %(exceeded)s, and was left out.") % {"exceeded": exceeded}
            collector.warn(message, code=exceeded.code)
            return None
        collector.add(TemplateStep(*report.for_trace()))
        return self.settle(report, collector)

    def context_request(self) -> Request:
        context, messages = self.context, self.context.messages
        count = max(context.message_count, len(messages))
        latest = {message.role: message.text for message in messages}
        latest_id = {message.role: number for number, message in enumerate(messages, count - len(messages))}
        return {
            "op": "context",
            "values": {
                "userName": context.user,
                "charName": context.char,
                "assistantName": context.char,
                "lastUserMessage": latest.get("user", ""),
                "lastCharMessage": latest.get("assistant", ""),
                "lastMessageId": count - 1,
                "lastUserMessageId": latest_id.get("user", -1),
                "lastCharMessageId": latest_id.get("assistant", -1),
            },
            "messages": [{"role": message.role, "text": message.text} for message in messages],
            "count": count,
            "chat": self.rendered.chat_variables,
            "initial": dict(context.initial_variables),
            "dry_run": context.dry_run and {"values": dict(context.dry_run.values), "tree": dict(context.dry_run.tree)},
        }

    def render_request(self, template: Template, remaining: dict[str, int]) -> Request:
        source, text_left = template.source, min(limits.MAX_RENDERED_LENGTH, self.runtime.text_left)
        if template.condition:
            # A promise is true whatever it holds.
            source = f'<%- await ({source.strip().rstrip(";")}\n) ? "true" : "" %>'
        return {
            "op": "render",
            "template": source,
            "private": template.private,
            "book": template.book,
            "player": self.runtime.player and self.runtime.player.id,
            "remaining": remaining | {"chat": MAX_CALLS_OF_A_KIND, "activewi": MAX_CALLS_OF_A_KIND, "text": text_left},
        }

    def answer(self, question: Question) -> Request:
        entries = self.context.entries
        if question.kind == "catalogue":
            return {"catalogue": [(entry.book, entry.uid, entry.title) for entry in entries]}
        return {"template": entries[question.index].content() if question.index < len(entries) else ""}

    def settle(self, report: WorkerReport, collector: Collector) -> str | None:
        if self.context.dry_run:
            report.calls = tuple(call for call in report.calls if not isinstance(call, WriteCall))
        collector.settle(report)
        self.runtime.text_left -= len(report.text)
        self.runtime.keep(collector.remaining, collector.effects)
        if report.failure:
            message = _("The template failed, and was left out. %(why)s") % {"why": report.failure}
            collector.warn(message, report.line, code="template_failed")
            return None
        self.rendered.writes += collector.effects.of(Write)
        activations = (call for call in report.calls_of(ActivationCall) if call.index < len(self.context.entries))
        self.rendered.activated += [(call.index, call.force) for call in activations]
        if changes := {call.name: call for call in report.calls_of(ChatCall)}:
            self.change_chat_variables(changes, collector)
        return report.text

    def change_chat_variables(self, changes: dict[str, ChatCall], collector: Collector) -> None:
        variables = {name: value for name, value in self.rendered.chat_variables.items() if name not in changes}
        try:
            variables |= {name: clean_value(call.value) for name, call in changes.items() if not call.removed}
            measure(variables, limits.MAX_TREE_SIZE)
            self.rendered.chat_variables = variables
        except Refusal as refusal:
            message = _("Its changes to the chat variables were skipped. %(why)s") % {"why": refusal}
            collector.warn(message, code="write_skipped")
            self.has_context = None
