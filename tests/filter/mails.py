from email.message import EmailMessage


def mail(subject, body, sender="news@shop.example", **headers):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "me@home.example", subject
    message["Date"] = "Mon, 04 Jan 2027 10:00:00 +0000"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message.as_bytes()
